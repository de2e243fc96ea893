// Completes package.json for the .vsix in dist/, with the parts that follow a pattern.

import fs from "node:fs";
import path from "node:path";

/** VS Code's id for a language, its grammar's scope, its line comment, and its file extensions or names. */
const LANGUAGES = [
  ["astro", "source.astro", "//", ".astro"],
  ["bat", "source.batchfile", "@REM", ".bat .cmd"],
  ["c", "source.c", "//", ".c"],
  ["clojure", "source.clojure", ";;", ".clj .cljs .cljc .edn"],
  ["cmake", "source.cmake", "#", ".cmake CMakeLists.txt"],
  ["cpp", "source.cpp", "//", ".cpp .cc .cxx .h .hh .hpp .hxx .ino .cu"],
  ["csharp", "source.cs", "//", ".cs .csx"],
  ["css", "source.css", null, ".css"],
  ["dart", "source.dart", "//", ".dart"],
  ["diff", "source.diff", null, ".diff .patch"],
  ["dockerfile", "source.dockerfile", "#", ".dockerfile Dockerfile Containerfile"],
  ["dotenv", "source.dotenv", "#", ".env"],
  ["elixir", "source.elixir", "#", ".ex .exs"],
  ["fsharp", "source.fsharp", "//", ".fs .fsi .fsx"],
  ["go", "source.go", "//", ".go"],
  ["graphql", "source.graphql", "#", ".graphql .gql"],
  ["groovy", "source.groovy", "//", ".groovy .gradle Jenkinsfile"],
  ["handlebars", "text.html.handlebars", null, ".hbs .handlebars"],
  ["haskell", "source.haskell", "--", ".hs"],
  ["html", "text.html.derivative", null, ".html .htm .xhtml"],
  ["ignore", "source.ignore", "#", ".gitignore .dockerignore .npmignore"],
  ["ini", "source.ini", ";", ".ini"],
  ["java", "source.java", "//", ".java"],
  ["javascript", "source.js", "//", ".js .mjs .cjs"],
  ["javascriptreact", "source.js.jsx", "//", ".jsx"],
  ["json", "source.json", "//", ".json .jsonl .webmanifest"],
  ["jsonc", "source.json.comments", "//", ".jsonc .code-workspace"],
  ["julia", "source.julia", "#", ".jl"],
  ["kotlin", "source.kotlin", "//", ".kt .kts"],
  ["latex", "text.tex.latex", "%", ".tex .sty .cls"],
  ["less", "source.css.less", "//", ".less"],
  ["lua", "source.lua", "--", ".lua"],
  ["makefile", "source.makefile", "#", ".mk Makefile GNUmakefile"],
  ["markdown", "text.html.markdown", null, ".md .markdown .mdx .mdc"],
  ["nix", "source.nix", "#", ".nix"],
  ["objective-c", "source.objc", "//", ".m .mm"],
  ["ocaml", "source.ocaml", null, ".ml .mli"],
  ["perl", "source.perl", "#", ".pl .pm"],
  ["php", "text.html.php", "//", ".php .phtml"],
  ["powershell", "source.powershell", "#", ".ps1 .psm1 .psd1"],
  ["prisma", "source.prisma", "//", ".prisma"],
  ["properties", "source.ini", "#", ".properties .conf .cfg .editorconfig .gitattributes"],
  ["proto3", "source.proto", "//", ".proto"],
  ["python", "source.python", "#", ".py .pyi .pyw"],
  ["r", "source.r", "#", ".r"],
  ["razor", "text.html.cshtml", null, ".cshtml .razor"],
  ["restructuredtext", "source.rst", "..", ".rst"],
  ["ruby", "source.ruby", "#", ".rb .rake .gemspec .erb Gemfile Rakefile"],
  ["rust", "source.rust", "//", ".rs"],
  ["scala", "source.scala", "//", ".scala .sbt"],
  ["scss", "source.css.scss", "//", ".scss"],
  ["shellscript", "source.shell", "#", ".sh .bash .zsh .bashrc .zshrc .profile .envrc"],
  ["sql", "source.sql", "--", ".sql"],
  ["svelte", "source.svelte", "//", ".svelte"],
  ["swift", "source.swift", "//", ".swift"],
  ["terraform", "source.hcl.terraform", "#", ".tf .tfvars"],
  ["toml", "source.toml", "#", ".toml"],
  ["typescript", "source.ts", "//", ".ts .mts .cts"],
  ["typescriptreact", "source.tsx", "//", ".tsx"],
  ["vb", "source.asp.vb.net", "'", ".vb"],
  ["vue", "text.html.vue", "//", ".vue"],
  ["xml", "text.xml", null, ".xml .xsd .xsl .svg .xaml .csproj .plist"],
  ["yaml", "source.yaml", "#", ".yaml .yml"],
  ["zig", "source.zig", "//", ".zig"],
];

function writeJson(name, value) {
  const file = path.join(import.meta.dirname, "dist", name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(value));
  return name;
}

/**
 * Each is a plain draft language with a real language's colours, and so shares its settings. A plain language's one
 * extension is the mark that `src/languages.ts` puts after a draft's name, so that no real language claims it.
 */
function addDraftLanguages(contributes, plain) {
  const [mark] = plain.extensions;
  const defaults = contributes.configurationDefaults;
  for (const [realId, scope, lineComment, files] of LANGUAGES) {
    const id = `${plain.id}-${realId}`;
    const names = files.split(" ").map((name) => name + mark);
    const brackets = ["{}", "[]", "()"].map((pair) => [...pair]);
    contributes.languages.push({
      ...plain,
      id,
      extensions: names.filter((name) => name.startsWith(".")),
      filenames: names.filter((name) => !name.startsWith(".")),
      configuration: writeJson(`languages/${realId}.json`, { brackets, comments: lineComment ? { lineComment } : {} }),
    });
    const scopeName = `${scope}.${id}`;
    const grammar = writeJson(`languages/${id}.tmLanguage.json`, { scopeName, patterns: [{ include: scope }] });
    contributes.grammars.push({ language: id, scopeName, path: grammar });
    defaults[`[${id}]`] = defaults[`[${plain.id}]`];
  }
}

/** The plain language of a diff that would have too many folds. It leaves folding and wrapping to the person. */
function addUnfoldedLanguage({ languages, configurationDefaults: defaults }) {
  const [plain] = languages;
  const id = `${plain.id}Unfolded`;
  languages.push({ ...plain, id, extensions: plain.extensions.map((mark) => mark.repeat(2)) });
  defaults[`[${id}]`] = {
    ...defaults[`[${plain.id}]`],
    "diffEditor.hideUnchangedRegions.enabled": undefined,
    // Without folds, wrapping is slower still: VS Code then lines up the two sides at every long line.
    "editor.wordWrap": undefined,
  };
}

/**
 * No API says where the focus is, but a menu's condition can. So each button that decides becomes two: one for while the
 * focus is in a view such as the terminal, and one for the editors. Neither has a key, which would show in its label.
 */
function splitButtons({ commands, menus }) {
  menus["editor/title"] = menus["editor/title"].flatMap((item) => {
    if (!/^writegate\.(accept|reject)/.test(item.command)) return [item];
    return Object.entries({ fromView: "focusedView", fromEditor: "!focusedView" }).map(([suffix, focus]) => {
      const command = `${item.command}.${suffix}`;
      commands.push({ ...commands.find((other) => other.command === item.command), command });
      menus.commandPalette.push({ command, when: "false" });
      return { ...item, command, when: `${item.when} && ${focus}` };
    });
  });
}

const manifest = JSON.parse(fs.readFileSync(path.join(import.meta.dirname, "package.json"), "utf8"));
const { contributes } = manifest;
contributes.grammars = [];
addUnfoldedLanguage(contributes);
for (const plain of [...contributes.languages]) addDraftLanguages(contributes, plain);
splitButtons(contributes);
writeJson("package.json", manifest);

const { version, publisher, license, engines } = manifest;
writeJson("companion/package.json", {
  name: "writegate-companion",
  displayName: "writegate companion",
  description: "Brings writegate's writes into the file that you are typing in, however slow the connection is.",
  version,
  publisher,
  license,
  engines,
  main: "./companion.js",
  browser: "./companion.js",
  files: ["companion.js"],
  extensionKind: ["ui"],
  capabilities: { untrustedWorkspaces: { supported: true }, virtualWorkspaces: true },
  activationEvents: ["onStartupFinished"],
});
