# Goes from $checkout to an empty folder outside it and the environment, $scratch/work. To be sourced by bash.

fail() { echo "FAILED: $*" >&2 && exit 1; }

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2}: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1' but: $output"
}

# refuses TEXT COMMAND...
refuses() {
  local output
  ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded"
  [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1' but: $output"
}

checkout=$PWD
scratch=$(mktemp -d /tmp/hlopipe-install.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/work"
cd "$scratch/work"
