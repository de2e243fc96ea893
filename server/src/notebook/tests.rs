//! Edits and views of notebooks, with no file involved.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

const PLOT: &str = include_str!("../../../fixtures/notebooks/plot.ipynb");
const CELLS: &str = "# %% [markdown]\n# Café\n# %%\nx = 1\nplot(x)\n# %%\nprint(x)\n";

fn edited(cell: Option<&str>, change: CellChange) -> String {
    edit("plot.ipynb", PLOT, &CellEdit { cell: cell.map(str::to_owned), change }).unwrap()
}

fn replace(source: &str) -> CellChange {
    CellChange::Replace { source: source.to_owned(), kind: None }
}

fn cells(text: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(text).unwrap()["cells"].as_array().unwrap().clone()
}

#[test]
fn a_replacement_changes_only_the_source() {
    let expected = PLOT.replace(r#""x = 1\n","#, "\"x = \\\"é\\\"\\n\",\n    \"\\n\",");
    assert_eq!(edited(Some("b2"), replace("x = \"é\"\n\nplot(x)")), expected);
    assert_eq!(edited(Some("cell-2"), replace("y")), PLOT.replace(r#""print(x)""#, r#""y""#));
}

#[test]
fn an_inserted_cell_is_laid_out_like_the_others_and_can_be_deleted_again() {
    for (after, index) in [(None, 0), (Some("a1"), 1), (Some("c3"), 3)] {
        let new = edited(after, CellChange::Insert { source: "z".to_owned(), kind: CellKind::Code });
        let id = added_cell_id(PLOT, &new).unwrap();
        assert_eq!(cells(&new)[index]["id"], id);
        assert!(new.contains("\n   \"outputs\": [],\n   \"source\": [\n    \"z\"\n   ]\n  }"), "{new}");
        assert_eq!(edit("n", &new, &CellEdit { cell: Some(id), change: CellChange::Delete }).unwrap(), PLOT);
    }
}

#[test]
fn an_old_format_gets_no_ids_and_markdown_no_outputs() {
    let insertion =
        CellEdit { cell: None, change: CellChange::Insert { source: "a".into(), kind: CellKind::Markdown } };
    let new = edit("n", r#"{"cells":[],"nbformat":4,"nbformat_minor":4}"#, &insertion).unwrap();
    assert_eq!(cells(&new), [json!({"cell_type": "markdown", "metadata": {}, "source": ["a"]})]);
}

#[test]
fn a_missing_cell_or_a_broken_file_is_refused() {
    for (text, cell, cause) in [(PLOT, "cell-3", "no cell \"cell-3\""), ("{", "a", "line 1"), ("{}", "a", "no list")] {
        let refusal = edit("n", text, &CellEdit { cell: Some(cell.into()), change: CellChange::Delete }).unwrap_err();
        assert!(refusal.cause.contains(cause), "{refusal}");
    }
}

#[test]
fn the_view_has_the_cells_and_no_json() {
    let view = View::of(PLOT, &edited(Some("c3"), replace("# %%\nprint(2)"))).unwrap();
    assert_eq!(view.base, CELLS);
    assert_eq!(view.proposed, CELLS.replace("print(x)", "## %%\nprint(2)"));
}

#[test]
fn a_change_that_the_cells_would_hide_has_no_view() {
    let new = edited(Some("c3"), replace("y"));
    for hidden in [new.replace("iVBOR", "other"), new.replace("python3", "other"), PLOT.replace("\"b2\"", "\"z\"")] {
        assert_eq!(View::of(PLOT, &hidden), None);
    }
    assert_eq!(View::of("", PLOT), None);
    let as_markdown = edited(Some("b2"), CellChange::Replace { source: "y".into(), kind: Some(CellKind::Markdown) });
    assert!(View::of(PLOT, &as_markdown).unwrap().note.contains("lose their outputs"));
}

#[test]
fn the_persons_cells_keep_their_outputs() {
    let new = with_cells(PLOT, "import a\n# %% [markdown]\n# Café\n# %% \nx = 2\nplot(x)\n").unwrap();
    let (old, new) = (cells(PLOT), cells(&new));
    assert_eq!((new.len(), &new[0]["source"], &new[1]), (3, &json!(["import a"]), &old[0]));
    assert_eq!((&new[2]["source"][0], &new[2]["outputs"]), (&json!("x = 2\n"), &old[1]["outputs"]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_source_comes_back_from_its_view(source in r#"(#| %%| \[raw\]|\n|a|"|\\){0,10}"#) {
        let new = edited(Some("b2"), replace(&source));
        let view = View::of(PLOT, &new).unwrap();
        prop_assert_eq!(with_cells(PLOT, &view.proposed), Some(new.clone()));
        prop_assert_eq!(with_cells(&new, &view.base), Some(PLOT.to_owned()));
    }
}
