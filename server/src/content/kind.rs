//! What a file's name says about the text that belongs in it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A programming language.
    Code,
    /// Keys and values.
    Config,
    /// HTML, XML and their templates.
    Markup,
    Markdown,
    /// Rows of fields.
    Table,
    /// Plain text, and any type that is not known.
    Text,
}

/// Extensions, and the names of files that have none.
const NAMES: [(Kind, &str); 6] = [
    (Kind::Markdown, "md markdown mdx mdc mdown mkd mkdn rmd qmd livemd prompt prompty"),
    (Kind::Table, "csv tsv psv tab dat tbl"),
    (
        Kind::Markup,
        "html htm xhtml xml svg xsl xslt xsd xaml plist resx csproj vbproj fsproj props targets rss atom xlf xliff \
         vue svelte astro erb ejs hbs handlebars mustache twig liquid njk jsp cshtml razor heex ui wxs pom",
    ),
    (Kind::Config, "json jsonc json5 jsonl ipynb yaml yml toml ini cfg conf lock env editorconfig eslintrc babelrc"),
    (
        Kind::Code,
        "rs py pyi pyx pxd js mjs cjs jsx ts mts cts tsx flow c h cc cpp cxx hh hpp hxx inl cu m mm cs fs fsx vb go \
         java kt kts scala sc groovy gradle swift dart rb rake gemspec php pl pm lua r jl ex exs erl hrl hs ml mli \
         elm clj cljs cljc el lisp scm rkt zig nim d v sv vhd vhdl sol sh bash zsh fish ps1 psm1 bat cmd sql css scss \
         sass less proto graphql gql tf hcl nix cmake mk bzl vim tcl awk f f90 pas adb ads asm s glsl hlsl wgsl \
         coffee cr gd prisma makefile dockerfile containerfile gemfile rakefile justfile jenkinsfile cmakelists",
    ),
    (Kind::Text, "rst adoc org tex"),
];

impl Kind {
    pub fn of(path: &str) -> Self {
        let name = file_name(path);
        let mut parts = name.rsplit('.').peekable();
        // `README.md.in` and `CMakeLists.txt` are known by the part before the last.
        parts.next_if(|last| matches!(*last, "in" | "j2" | "jinja" | "tmpl" | "tpl") || name == "cmakelists.txt");
        let part = parts.next().unwrap_or_default();
        NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known == part)).map_or(Self::Text, |entry| entry.0)
    }

    /// Whether any sentence could be a line of such a file.
    pub fn is_prose(self) -> bool {
        !matches!(self, Self::Code | Self::Config)
    }
}

/// The last part of the path, in lower case.
pub fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase()
}
