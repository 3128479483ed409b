# Unpacks the archive $1 in the scratch folder and moves it to $root. The system's programs come first on PATH.
# To be sourced by bash.

source tests/integration/install/scratch.sh

# Fails if one of the programs or libraries loads something that is neither the archive's nor the system's runtime.
loads_only_the_archive() {
  local system='^\s*(/lib64/)?(linux-vdso|ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.[0-9]+( => (/usr)?/lib\S*)? \('
  local loaded
  loaded=$(ldd -r "$@" 2>&1) || fail "$loaded"
  ! grep -vE -e "$system" -e '^/[^:]*:$' -e 'statically linked' <<<"$loaded" | grep -vF " => $root/" ||
    fail "the lines above do not come from the archive"
}

# The environment's compiler would hide what users of another one meet.
needs_system_compiler() {
  PATH=/usr/bin:/bin command -v "$1" >/dev/null || fail "this test needs the system's $1; on Debian, install g++"
}

root=$scratch/moved
tar -xf "$checkout/$1" -C "$scratch"
mv "$scratch"/hlopipe-* "$root"
cp -L "$checkout/examples/dense.pbtxt" .
unset CC CXX LD_LIBRARY_PATH
export PATH=/usr/bin:/bin:$PATH
