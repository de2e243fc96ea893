//! Prints the licences of the syntax grammars that the binary embeds, for `scripts/notices`.

fn main() {
    let mut notices = String::new();
    for licence in two_face::acknowledgement::listing().for_syntaxes() {
        if licence.needs_acknowledgement() {
            licence.write_md(&mut notices);
        }
    }
    print!("{notices}");
}
