//! The worked examples of the format pages: a `claims` block, and then a `json` block with an answer that it leaves.

use serde_json::Value as Json;

use crate::{Desk, repository};

/// Each block of a page, with its language.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'))
        .collect()
}

#[test]
fn each_worked_example_is_what_a_run_writes() {
    for name in [
        "certificates",
        "families/coins",
        "families/infection",
        "families/permutations",
        "families/sliding",
    ] {
        let page = std::fs::read_to_string(repository(&format!("docs/{name}.md"))).unwrap();
        let mut examples = 0;
        for pair in blocks(&page).windows(2) {
            let [("claims", claims), ("json", shown)] = pair else {
                continue;
            };
            let desk = Desk::with(claims);
            desk.run("verify c.claims").exits(0);
            desk.run("check").exits(0);
            let certificate: Json = serde_json::from_str(&desk.certificates("results").pop_first().unwrap().1).unwrap();
            let shown: Json = serde_json::from_str(shown).unwrap();
            assert!(
                certificate["answers"].as_array().unwrap().contains(&shown),
                "{name}: {certificate}"
            );
            examples += 1;
        }
        assert!(examples > 0, "{name}");
    }
}
