workspace(name = "hlopipe")

load("//tests/integration:references.bzl", "reference_repositories")
load("//third_party:environment.bzl", "environment_repositories")
load("//third_party:unused_rules.bzl", "unused_rule_repositories")

unused_rule_repositories()

environment_repositories()

reference_repositories()
