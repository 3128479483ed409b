"""Sets up a Bazel workspace that embeds hlopipe. At the end of its WORKSPACE:

    git_repository(name = "hlopipe", remote = "...", commit = "...")

    load("@hlopipe//:workspace.bzl", "hlopipe_workspace")

    hlopipe_workspace()
"""

load("//third_party:environment.bzl", "environment_repositories")
load("//third_party:toolchain.bzl", "register_environment_toolchain")
load("//third_party:unused_rules.bzl", "unused_rule_repositories")

# buildifier: disable=unnamed-macro
def hlopipe_workspace(toolchain = True):
    """Defines the repositories that hlopipe needs and the workspace lacks, from a conda environment that it creates.

    Args:
      toolchain: Whether to register the environment's clang as a C++ toolchain. No other compiler finds the
        environment's libraries, so a workspace that declines must define all of them itself.
    """
    unused_rule_repositories()
    environment_repositories(embedded = True)
    if toolchain:
        register_environment_toolchain()
