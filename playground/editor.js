// The editor: CodeMirror, with colours for LLVM IR, slpc's messages in place, and lit lines.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** @type {[RegExp, string | null][]} The first that matches wins. */
const TOKENS = [
  [/^;.*/, "comment"],
  [/^[%@!#]("[^"]*"|[-\w.$]+)/, null],
  [/^c?"[^"]*"/, "string"],
  [/^(i\d+|float|double|ptr|void|label|x)\b/, "typeName"],
  [/^-?\d[\w.+-]*/, "number"],
];

const llvm = StreamLanguage.define({
  languageData: { commentTokens: { line: ";" } },
  token(stream) {
    const startsInstruction = /(^|=)\s*$/.test(stream.string.slice(0, stream.pos));
    const token = TOKENS.find(([pattern]) => stream.match(pattern));
    if (token) return token[1];
    if (stream.match(/^[\w.]+/)) return startsInstruction ? "keyword" : null;
    stream.next();
    return null;
  },
});

/** @type {import("@codemirror/state").StateEffectType<number[]>} The starts of the lines to light. */
const lightLines = StateEffect.define();
const litLines = StateField.define({
  create: () => Decoration.none,
  update(lit, { effects, docChanged }) {
    const starts = effects.find((effect) => effect.is(lightLines))?.value;
    if (!starts) return docChanged ? Decoration.none : lit;
    const mark = Decoration.line({ class: "lit" });
    return Decoration.set(
      starts.map((/** @type {number} */ start) => mark.range(start)),
      true,
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  /** @param {Element} parent @param {() => void} onEdit */
  constructor(parent, onEdit) {
    this.extensions = [
      EditorView.contentAttributes.of({ "aria-label": "LLVM IR" }),
      EditorView.lineWrapping,
      EditorView.updateListener.of((update) => update.docChanged && onEdit()),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      lineNumbers(),
      lintGutter(),
      litLines,
      llvm,
      syntaxHighlighting(classHighlighter),
    ];
    this.view = new EditorView({ parent });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** Opens another text, which is no edit. */
  set text(doc) {
    this.view.setState(EditorState.create({ doc, extensions: this.extensions }));
  }

  /** Replaces the text in a way that can be undone. @param {string} insert */
  edit(insert) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  /** @param {Line[]} lines */
  light(lines) {
    const { doc } = this.view.state;
    const starts = lines.flatMap((line) => (line && line <= doc.lines ? doc.line(line).from : []));
    const scrolling = starts.slice(0, 1).map((start) => EditorView.scrollIntoView(start, { yMargin: 40 }));
    const scrollsAlone = matchMedia("(min-width: 900px)").matches; // In one column, the window would move too.
    this.view.dispatch({ effects: [lightLines.of(starts), ...(scrollsAlone ? scrolling : [])] });
  }

  /** Underlines the word at each `FILE:LINE:COL: error:` in slpc's messages. @param {string} messages */
  showMessages(messages) {
    const { doc } = this.view.state;
    const found = [...messages.matchAll(/^[^:\n]*:(\d+):(\d+): (error|warning): (.*)/gm)];
    const diagnostics = found.map(([, number, column, severity, message]) => {
      const line = doc.line(Math.min(Number(number), doc.lines));
      const before = [...line.text].slice(0, Number(column) - 1).join(""); // slpc counts characters.
      const from = line.from + before.length;
      const to = from + line.text.slice(before.length).search(/[\s,]|$/);
      return { from, to, message, severity: /** @type {"error" | "warning"} */ (severity) };
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }
}
