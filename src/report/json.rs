//! The line that `verify --json` prints for a claim.

use serde_json::{Map, Value as Json, json};

use crate::lang::tree::{Form, Statement};
use crate::search::verdict::Outcome;
use crate::value::Value;

pub fn line(statement: &Statement, outcome: &Outcome) -> Json {
    let mut line = json!({
        "id": statement.id,
        "verdict": outcome.verdict(),
        "expected": outcome.is_expected(&statement.form),
        "upto": null,
        "cases": "0",
        "counterexample": null,
    });
    match outcome {
        Outcome::Decided { certificate, .. } => {
            (line["upto"], line["cases"]) = (json!(certificate.upto), json!(certificate.cases));
            if let Some(bindings) = certificate.counterexample() {
                line["counterexample"] =
                    bindings.iter().map(|bound| (bound.name.clone(), json!(bound.value))).collect::<Map<_, _>>().into();
                if let Some(trace) = bindings.iter().find_map(|bound| bound.trace.as_ref()) {
                    line["trace"] = json!(trace);
                }
            }
            if let Form::Table { headings, .. } = &statement.form {
                (line["columns"], line["rows"]) = (json!(headings), json!(certificate.rows));
            }
            if !certificate.assumes.is_empty() {
                line["assumes"] = json!(certificate.assumes);
            }
        }
        Outcome::Undecided { halt, reached, cases, .. } => {
            (line["upto"], line["cases"]) = (json!(reached.clone().map(Value::from)), json!(cases.to_string()));
            line["message"] = json!(halt.to_string());
        }
        Outcome::Error(diagnostic) => line["message"] = json!(diagnostic.one_line()),
    }
    line
}
