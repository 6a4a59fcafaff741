//! The clauses against the evaluator.

use cadical_sys::{CaDiCal, Status as Solved};
use kernel::budget::Budget;
use kernel::check::encoding::circuit::{FALSE, TRUE, require_room};
use kernel::check::encoding::clauses::Cnf;
use kernel::check::encoding::{Encoding, Goal, encode};
use kernel::eval::{Context, Evaluator, Plain, Role, Sweep, Total, on_large_stack};
use kernel::tree::Reducer;
use kernel::value::Value;

use super::conditions::{Conditions, DEFINITIONS};
use super::{program, seeds};
use crate::sat::members;

fn models(encoding: &Encoding, formula: &Cnf) -> Vec<Value> {
    let mut solver = CaDiCal::new();
    solver.declare_more_variables(formula.variables);
    formula
        .clauses
        .iter()
        .flat_map(|clause| clause.iter().chain(&[0]))
        .for_each(|&literal| solver.add(literal));
    let mut models = Vec::new();
    while solver.solve() == Solved::SATISFIABLE {
        let inputs = Vec::from_iter((1..=encoding.circuit.names.len() as i32).map(|input| solver.val(input)));
        models.extend(members(encoding, &inputs.iter().map(|&literal| literal > 0).collect()));
        inputs.iter().chain(&[0]).for_each(|literal| solver.add(-literal));
    }
    models.sort();
    models
}

/// `None` if the condition has no encoding.
fn with_encoding<T>(
    domain: &str,
    condition: &str,
    examine: impl FnOnce(&mut Evaluator, &Sweep, Encoding) -> T,
) -> Option<T> {
    with_goal(&Goal::Ends, domain, condition, examine)
}

fn with_goal<T>(
    goal: &Goal,
    domain: &str,
    condition: &str,
    examine: impl FnOnce(&mut Evaluator, &Sweep, Encoding) -> T,
) -> Option<T> {
    let program = program(&format!("{DEFINITIONS}claim c: exists m in {domain}: {condition}"));
    let context = Context::new(&program);
    let budget = Budget::unlimited();
    let evaluator = &mut Evaluator::new(&context, &Plain, &budget);
    let fold = program.statement.body.as_fold().unwrap();
    let collection = &evaluator.lazy(&fold.node.args[0]).unwrap();
    let listing = evaluator.host().stage(collection, 0).unwrap().unwrap();
    let sweep = Sweep {
        fold,
        binder: 0,
        collection,
        stage: 0,
        listing: &*listing,
        role: Role::Outer,
    };
    let encoding = encode(evaluator, &sweep, goal, &budget.with_steps(3_000_000)).ok()?;
    Some(examine(evaluator, &sweep, encoding))
}

/// Whether the condition has an encoding. If so, each member that is an error must be a model of its failure, and of the other
/// members just those that satisfy it must be models of its goal.
fn models_are_its_cases(domain: &str, condition: &str) -> bool {
    let compare = |evaluator: &mut Evaluator, &Sweep { fold, collection, .. }: &Sweep, encoding: Encoding| {
        let budget = Budget::unlimited();
        let formula = |root| Cnf::new(&encoding.circuit, root, &budget.with_steps(300_000).meter());
        let [Ok(goal), Ok(failure)] = [encoding.root, encoding.fails].map(formula) else {
            return false;
        };
        let [meeting, doubtful] = [goal, failure].map(|formula| models(&encoding, &formula));
        let all = evaluator.force(collection.clone()).unwrap();
        assert!(meeting.is_sorted_by(|a, b| a < b) && meeting.iter().all(|model| all.items().contains(model)));
        for member in all.items().iter().filter(|member| !doubtful.contains(member)) {
            let flow = evaluator
                .case(fold, 0, member.clone(), &mut Total::new(Reducer::Exists))
                .ok();
            assert_eq!(
                flow.map(|flow| flow.is_break()),
                Some(meeting.contains(member)),
                "{member} in {domain}: {condition}"
            );
        }
        doubtful.len() < all.items().len()
    };
    with_encoding(domain, condition, compare).unwrap_or(false)
}

#[test]
fn the_models_of_the_clauses_are_the_cases_that_the_evaluator_finds() {
    let seeds = seeds(0..1500);
    let all = seeds.end - seeds.start;
    let encoded = on_large_stack(|| {
        let is_encoded = |seed: &u64| {
            let mut conditions = Conditions::new(*seed);
            models_are_its_cases(conditions.domain(), &conditions.truth(3))
        };
        seeds.filter(is_encoded).count() as u64
    });
    println!("{encoded} of {all} have an encoding");
    assert!(all / 2 < encoded && encoded < all, "{encoded}");
}

/// The large domain has too many members for an operation to be done on each combination of values.
#[track_caller]
fn assert_encoded([small, large]: [&str; 2], conditions: &str) {
    let conditions = conditions.split(';').map(str::trim);
    let has_none = |condition: &&str| {
        !models_are_its_cases(small, condition) || with_encoding(large, condition, |_, _, _| ()).is_none()
    };
    let without = on_large_stack(|| Vec::from_iter(conditions.filter(has_none)));
    assert!(without.is_empty(), "{without:?} have no encoding");
}

#[test]
fn each_operation_on_lists_has_an_encoding_of_its_own() {
    assert_encoded(
        ["words(0..2, 4)", "words(0..2, 12)"],
        "(m, 1) = (reverse(m), 1); [m] = [reverse(m)]; let (a, _) = (m, 2): a[1] = 1; len(set(m)) = 2; len({m[1], m[2], 1}) = 2;
         list(m)[2] = 1; -sum(m) < -3; sum(m) + sum(m[1..2]) > 4; sum(m) - m[1] > 2; 3 * sum(m) > 7; sum(m) * 3 > 7;
         contains(m, 1..3); occurrences(m, [2, 1]) = 2; contains(m, vincular(\"21\")); inversions(m) = 2; distinct(m[1..3]); distinct(m);
         (if m[1] = 0 then m else reverse(m))[2] = 1; m = (if m[1] = 0 then [0, 1, 1, 1] else [2, 2, 1, 0]); total(m, 4) = 3",
    );
}

#[test]
fn each_operation_on_sets_has_an_encoding_of_its_own() {
    assert_encoded(
        ["subsets(1..6, 3)", "subsets(1..24, 3)"],
        "len(m) = 3; list(m)[2] = 3; sort(m)[3] = 5; list(m) = [1, 3, 4]; len(union(m, 2..3)) = 4; len(intersection(m, 1..4)) = 2;
         len(difference(m, 1..2)) = 2; m = {1, 2, 4}; m = {7 - a for a in m}; sum(list(m)) = 9",
    );
    assert_encoded(
        ["subsets(1..5)", "subsets(1..24)"],
        "sum(list(m)) = 6; sum(sort(m)) = 6; len(reverse(list(m))) = 2",
    );
    assert!(models_are_its_cases(
        "subsets(cells(grid(2, 3)))",
        "fills(grid(2, 3), m)"
    ));
    assert!(with_encoding("subsets(cells(grid(5, 5)))", "fills(grid(5, 5), m)", |_, _, _| ()).is_some());
}

#[test]
fn states_and_runs_are_not_encoded() {
    for condition in ["(hop with x: m[1]).x = 1", "forall s in runs(hop): always(s.x != m[1])"] {
        assert!(!models_are_its_cases("words(0..2, 2)", condition), "{condition}");
    }
}

#[test]
fn wide_sums_and_long_lists_are_not_taken_value_by_value() {
    let conditions = "SUM * 3 > 700000; 3 * SUM > 700000; SUM - m[1] > 100000; -SUM < -100000; SUM = 200000;
        sum(m) mod 2 = 0; (sum(m) + 10^6) mod 2 = 0; len({sum(m), 2 * sum(m), 3 * sum(m), 4 * sum(m)}) = 1;
        min(m) = 1; max(m) = 1; (m ++ [1])[3] = 1; m in [[0, 1, 1, 1], [2, 2, 1, 0]]; m < [1, 1, 1, 1]; avoids(m, [2, 1])";
    let conditions = conditions.replace("SUM", "sum(100000 * a for a in m)");
    assert_encoded(["words(0..2, 4)", "words(0..2, 12)"], &conditions);
    assert_encoded(
        ["subsets(1..5, 3)", "subsets(1..12, 3)"],
        "exists T in subsets(m, 2): sum(T) = 5",
    );
}

#[test]
fn the_corners_of_the_encoder_have_the_right_models() {
    let many_conjuncts = "forall i in 1..7, j in i+1..7, k in j+1..7: not (m[i] = 1 and m[j] = 1 and m[k] = 1)";
    let beneath_an_or = &*format!("(m[8] = 0 and ({many_conjuncts})) or m[1] = m[2] = m[3] = m[4] = 1");
    for (domain, condition) in [
        ("words(0..1, 8)", beneath_an_or),
        ("words(1..40, 1)", "m[1] > 38"),
        ("matrices(0..1, 2, 2)", "m[1][2] = 1"),
        ("words(0..2, 2)", "m[1] = 0 or 1 / (m[1] - 1) = 1"),
        ("words(0..2, 2)", "(m[1] = 0) = (m[2] = 0)"),
        ("words(0..2, 2)", r#"(if m[1] = 0 then "a" else "b") ++ "c" = "ac""#),
        ("words(0..2, 2)", "chart(m[1]) = 3"),
        ("words(0..2, 2)", "total([1, 2, 3], m[1]) = 3"),
        ("words(0..2, 2)", "len(multisets(1..3, m[1])) = 3"),
        ("words(0..2, 2)", "contains(1..3, if m[1] = 0 then [1, 2] else [2, 1])"),
        ("words(0..2, 2), let all = words(0..1, 2)", "len(all) = 4 and m[1] = 0"),
    ] {
        assert!(models_are_its_cases(domain, condition), "{condition}");
    }
    // These need have no encoding, but must have no wrong one.
    for condition in [
        "1 in intersection([S for S in [{1}, {1, 2}] where len(S) >= m[1]])",
        "m < (if m[1] = 0 then [0, 1] else [2])",
    ] {
        models_are_its_cases("words(0..2, 2)", condition);
    }
}

/// A stored refutation is of these very clauses, so other clauses with the same models would need a new format.
#[test]
fn the_clauses_of_format_2_are_settled() {
    let mut hasher = blake3::Hasher::new();
    let mut pin = |domain: &str, condition: &str| {
        let clauses = |_: &mut Evaluator, _: &Sweep, encoding: Encoding| {
            let formula = |root| Cnf::new(&encoding.circuit, root, &Budget::unlimited().meter()).unwrap();
            format!(
                "{:?}",
                [encoding.root, encoding.fails].map(|root| formula(root).clauses)
            )
        };
        hasher.update(with_encoding(domain, condition, clauses).expect(condition).as_bytes());
    };
    let many_conjuncts = "forall i in 1..7, j in i+1..7, k in j+1..7: not (m[i] = 1 and m[j] = 1 and m[k] = 1)";
    let conjuncts_twice = format!("(({many_conjuncts}) and m[8] = 0) and m[8] = 0 and ({many_conjuncts})");
    for (domain, condition) in [
        ("words(1..31, 1)", "m[1] > 7"),
        ("words(1..32, 1)", "m[1] > 7"),
        ("words(1..33, 1)", "m[1] > 7"),
        ("words(1..40, 1)", "m[1] > 7"),
        ("perms(5)", "forall i in 1..5, j in i+1..5: abs(m[i] - m[j]) != j - i"),
        ("subsets(1..9, 4)", "sum(m) = 20 and len(intersection(m, 1..4)) = 2"),
        ("words(0..1, 8)", &conjuncts_twice),
        ("words(0..1, 4)", "(m[1] = 0 and (m[2] = 0 and m[3] = 0)) or m[4] = 0"),
        ("words(0..1, 4)", "m[1] + m[2] + m[3] - m[4] = 2"),
        ("words(0..3, 2)", "m[1] + m[2] = 4"),
        ("words([0, 5], 2)", "m[1] + m[2] = 5"),
        ("words(1..70, 2)", "m[1] + m[2] = 100"),
        (
            "words(0..2, 3)",
            "has([1, 2], m[1]) and total([1, 2, 3], m[2]) < 3 and twice(m[3]) = 2",
        ),
    ] {
        pin(domain, condition);
    }
    assert_eq!(hasher.finalize().to_hex()[..32], *"ee33cbff0896894fddfd67d1785b8f80");
}

#[test]
fn only_binders_over_known_domains_are_unknowns() {
    let shape = |domain| {
        with_encoding(domain, "true", |_, _, encoding| {
            (encoding.members.len(), encoding.size.to_string())
        })
    };
    assert_eq!(shape("words(0..1, 2), p in perms(3)"), Some((2, "24".into())));
    assert_eq!(shape("words(0..1, 2), let p = perms(3)"), Some((1, "4".into())));
    assert_eq!(shape("1..9"), None);
}

#[test]
fn without_a_premise_every_case_asserts_something() {
    for body in ["forall i in 1..m[1]: false", "let k = 1 / m[1]: k > 0"] {
        let ends = with_goal(&Goal::Asserts, "words(0..1, 2)", body, |_, _, encoding| {
            (encoding.root, encoding.fails)
        });
        assert_eq!(ends, Some((TRUE, FALSE)), "{body}");
    }
}

#[test]
fn vast_sums_and_formulas_are_refused() {
    assert!(with_encoding("words(0..1, 4)", "sum(2^47 * a for a in m) > 0", |_, _, _| ()).is_none());
    let sizes = [1 << 25, (1 << 25) + 1];
    assert_eq!(sizes.map(|size| require_room(size).is_ok()), [true, false]);
}
