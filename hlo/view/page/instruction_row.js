// An instruction as a row of the text, or of the matches.

import { html, onPlainClick, quiet } from "./dom.js";

/** Its text, with its name and its opcode marked. */
function highlight({ text, name, opcode }) {
  const nameEnd = text.indexOf(" = ");
  const opcodeStart = text.indexOf(` ${opcode}(`, nameEnd) + 1;
  if (nameEnd < name.length || opcodeStart === 0) return [text];
  return [
    text.slice(0, nameEnd - name.length),
    html("b", {}, [name]),
    quiet(text.slice(nameEnd, opcodeStart)),
    html("span", { class: "opcode" }, [opcode]),
    text.slice(opcodeStart + opcode.length),
  ];
}

export function drawInstructionRow(instruction, onClick, prefix) {
  return html("div", { class: "row", click: onPlainClick(onClick) }, [
    prefix,
    ...highlight(instruction),
  ]);
}

export function markInstructionRow({ selected, colors }, row, instruction) {
  row.classList.toggle("selected", instruction === selected);
  row.style.borderColor = colors.of(instruction) ?? "transparent";
}
