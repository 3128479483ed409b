#!/usr/bin/env bash
# The command line of graph-edit: exit codes, messages and output files.
set -euo pipefail
tool=$PWD/tools/graph-edit
cd "$TEST_TMPDIR"

# expect EXIT_CODE TEXT ARGUMENTS...
expect() {
  local code=0 output
  output=$("$tool" "${@:3}" 2>&1) || code=$?
  [[ $code == "$1" && $output == *"$2"* ]] && return
  echo "graph-edit ${*:3}: expected exit code $1 and '$2', but got $code and: $output"
  exit 1
}

float='attr { key: "dtype" value { type: DT_FLOAT } }'
cat > in.pbtxt <<END
node { name: "x" op: "Placeholder" $float }
node { name: "y" op: "Placeholder" $float }
node { name: "a/n" op: "Mystery" input: "x" }
END
echo 'node { name: "n" op: "NoOp" input: ["^p", "^q"] }' > broken.pbtxt

expect 0 "graph-edit validate" --help
expect 0 "--unset" tag --help
expect 2 "COMMAND"
expect 2 "did you mean 'validate'" validat in.pbtxt
expect 1 "missing.pb" summarize missing.pb

expect 0 "in.pbtxt: warning: node 'a/n' (Mystery): unknown op" validate in.pbtxt
expect 1 "broken.pbtxt has 2 errors" validate broken.pbtxt

expect 0 "1 node" tag in.pbtxt --match=^a/ --set=k=v=w --set=gone=1 -o tagged.pb
expect 0 "1 node" tag tagged.pb --match=. --op=Mystery --unset=gone -o tagged.pb
expect 0 '"v=w": 1' summarize --json tagged.pb
expect 2 "--match is required" tag in.pbtxt --set=k=v -o out.pb
expect 2 "--set or --unset is required" tag in.pbtxt --match=. -o out.pb
expect 2 "-o is required" tag in.pbtxt --match=. --set=k=v
expect 2 "has no '='" tag in.pbtxt --match=. --set=k -o out.pb
expect 2 "not a regular expression" tag in.pbtxt '--match=(' --set=k=v -o out.pb
expect 1 "no node matches 'conv'" tag in.pbtxt --match=conv --set=k=v -o out.pb

expect 0 'input: "y"' copy in.pbtxt --src-scope=a --dst-scope=b --replace=x:0=y -o -
expect 0 "1 node" copy tagged.pb --src-scope=a --dst-scope=b -o copied.pb
expect 0 "2 k=v=w" summarize copied.pb
expect 1 "'b' is in use" copy copied.pb --src-scope=a --dst-scope=b -o out.pb
expect 1 "no node is in the scope 'c'" copy in.pbtxt --src-scope=c --dst-scope=b -o out.pb
expect 1 "has no node 'z'" copy in.pbtxt --src-scope=a --dst-scope=b --replace=x=z -o out.pb
expect 1 "reads 'y'" copy in.pbtxt --src-scope=a --dst-scope=b --replace=y=x -o out.pb
expect 2 "--dst-scope is required" copy in.pbtxt --src-scope=a -o out.pb

[[ ! -e out.pb ]] || { echo "a failed run wrote its output" && exit 1; }
