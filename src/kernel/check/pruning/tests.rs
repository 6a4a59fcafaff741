//! The invariant of foresight, at every prefix of some small domains.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::*;
use crate::budget::Budget;
use crate::eval::{Context, Plain, Role};
use crate::resolve::modules::Modules;
use crate::resolve::{self, Data};
use crate::value::Type;

const DEFINITIONS: &str = "
def pick(1, a, b) = a
def pick(2, a, b) = b
def pick(k, a, b) = a + b
def both(1, 1, a) = a
def both(j, k, a) = -a
def height(w, 0) = 0
def height(w, i) = height(w, i - 1) + w[i]
system hop { var at: 0..3 = 0  move go when at < 3 do at := at + 1 }
";

fn fit_in_order(runs: &[Run], items: &[Value]) -> bool {
    let Some((run, later)) = runs.split_first() else {
        return items.is_empty();
    };
    (run.times.least..=run.times.most.min(items.len() as i64)).any(|times| {
        let (own, rest) = items.split_at(times as usize);
        own.iter().all(|item| fits(&run.member, item)) && fit_in_order(later, rest)
    })
}

fn fits(outline: &Outline, value: &Value) -> bool {
    let items = value.items();
    match outline {
        Outline::Anything => true,
        Outline::Exactly(exact) => exact == value,
        Outline::Between(low, high) => value.as_i64().is_some_and(|n| (*low..=*high).contains(&n)),
        Outline::Row(runs) => fit_in_order(runs, items),
        Outline::Drawn(drawn) => {
            let rest = items.strip_prefix(&drawn.known[..]);
            fit_in_order(&drawn.runs, items)
                && rest.is_some_and(|rest| rest.iter().all(|item| drawn.pool.contains(item)))
        }
        Outline::SetOf(runs) | Outline::Sorted(runs) => {
            let is_there = |run: &Run| run.times.least == 0 || items.iter().any(|item| fits(&run.member, item));
            runs.iter().all(is_there) && items.iter().all(|item| runs.iter().any(|run| fits(&run.member, item)))
        }
    }
}

/// Every prefix, each with the members beneath it.
fn prefixes(tree: &dyn Growing, prefix: Vec<usize>, found: &mut Vec<(Vec<usize>, Vec<Value>)>) -> Vec<Value> {
    let mut members = Vec::from_iter(tree.is_member(&prefix).then(|| tree.member(&prefix)));
    for digit in tree.children(&prefix) {
        members.extend(prefixes(tree, [&prefix[..], &[digit]].concat(), found));
    }
    found.push((prefix, members.clone()));
    members
}

/// What is known of an expression beneath one prefix.
struct Foreseen {
    parts: Vec<Value>,
    members: usize,
    outline: Outline,
    is_truth: bool,
}

/// Asserts the invariant at each prefix.
fn foresee(domain: &str, expression: &str) -> Vec<Foreseen> {
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut modules = Modules::new(&no_files);
    let source = format!("{DEFINITIONS}claim c: [{expression} for x in {domain}] = []");
    let module = modules
        .add("test".as_ref(), &source)
        .unwrap_or_else(|error| panic!("{error}"));
    let program = resolve::program(&modules, module, &modules.all[module].statements[0], Data::Files);
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    let context = Context::new(&program);
    let budget = Budget::unlimited();
    let evaluator = &mut Evaluator::new(&context, &Plain, &budget);
    let fold = program.statement.body.args[0].as_fold().unwrap();
    let pattern = &fold.binders[0].pattern;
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
    let pruner = Pruner::of(&sweep, Cases::Ignored).unwrap();
    let mut all = Vec::new();
    prefixes(&*pruner.tree, Vec::new(), &mut all);
    let mut foreseen = Vec::new();
    for (prefix, members) in all {
        let mut foresight = Foresight {
            evaluator: Evaluator::in_frame(&context, &Silent, &budget, Vec::new(), Nesting::Inside),
            frame: vec![Outline::Anything; program.statement.slots],
            depth: 0,
        };
        foresight.assign(pattern, pruner.outline(&prefix)).unwrap();
        let mut found = None;
        foresight.cases(fold, 1, Times::ONCE, &mut |body| {
            found = Some(body.member);
            Flow::Continue(())
        });
        assert_eq!(foresight.depth, 0, "{expression}");
        let Some(outline) = found else { continue };
        for member in &members {
            evaluator.assign(pattern, member.clone());
            let value = evaluator.value(fold.body).ok();
            let place = format!("{expression} at {member} is {value:?}, and {outline:?} beneath {prefix:?}");
            assert!(value.is_some_and(|value| fits(&outline, &value)), "{place}");
        }
        foreseen.push(Foreseen {
            parts: pruner.tree.fixed_parts(&prefix),
            members: members.len(),
            outline,
            is_truth: fold.body.ty == Type::Bool,
        });
    }
    foreseen
}

/// Whether anything is known beneath a prefix that has several members.
fn is_foreseen(domain: &str, expression: &str) -> bool {
    let tells = |found: &Foreseen| !matches!(found.outline, Outline::Anything) || !found.is_truth;
    let foreseen = foresee(domain, expression);
    foreseen.iter().any(|found| found.members > 1 && tells(found))
}

/// Each must be known to be true of all the members that begin with these parts.
#[track_caller]
fn assert_known(domain: &str, parts: &[i64], truths: &str) {
    let parts = Vec::from_iter(parts.iter().copied().map(Value::Int));
    let is_known = |found: &Foreseen| found.parts == parts && found.outline.truth() == Some(true);
    let truths = truths.split(';');
    let unknown = Vec::from_iter(truths.filter(|truth| !foresee(domain, truth).iter().any(is_known)));
    assert!(unknown.is_empty(), "{unknown:?} are not known");
}

/// Something must be known of each of `foreseen`. The others may fail, or are beyond it.
#[track_caller]
fn assert_sound(domains: &[&str], foreseen: &str, others: &str) {
    let lines = |text: &str| Vec::from_iter(text.split(';').map(str::trim).map(String::from));
    let mut unseen = Vec::new();
    for domain in domains {
        let is_unseen = |expression: &String| !is_foreseen(domain, expression);
        unseen.extend(lines(foreseen).into_iter().filter(is_unseen).map(|line| (domain, line)));
        for expression in lines(others) {
            is_foreseen(domain, &expression);
        }
    }
    assert!(unseen.is_empty(), "nothing is foreseen of {unseen:?}");
}

#[test]
fn arithmetic_is_bounded_and_never_hides_an_error() {
    // Too many values to try one by one, on both sides of 0.
    assert_sound(
        &["words([-300, -1, 0, 2, 300], 3)"],
        "-x[3]; x[2] * x[3]; x[3] / (x[2] + 301); x[3] mod 7; x[3] mod (x[2] + 301); x[3] div (x[2] + 301);
         x[3]^2; x[3]^3; x[3]^4; x[3]^0; abs(x[3]); x[3] mod 7 < 7; x[3]^2 >= 0; min(x[2], x[3]); max(x); min(x); sum(x)",
        "1 / x[3]; 1 / (x[3] + 300); 1 / (x[3] - 300); 5 mod x[3]; 5 mod (x[3] + 300); 5 mod (x[3] - 301); 5 div x[3];
         5 div (x[3] + 300); 2^x[3]; x[2]^(x[3] mod 4); x[3]^(-1); x[3]^70; isqrt(x[3]); x[x[3]]",
    );
}

#[test]
fn lists_and_logic_are_foreseen() {
    assert_sound(
        &["words(1..3, 4)", "perms(4)"],
        "(x[1], x[4]); [x[4], 1]; {x[1], x[4]}; x ++ [1]; x[2..4]; x[3..3]; x[4..3]; reverse(x); sort(x); set(x); list(x); len(x);
         len(set(x)); len({x[1], x[2], x[4]}); len([a for a in x where a > 1]); sum(1..x[4]); count(k in x[3]..x[4]);
         [k for k in x[1]..x[4] + 1]; count(i in 1..2 where x[i] > 1); tally(a for a in [x[1]]);
         if x[1] > 1 then x[4] else -x[4]; if x[4] > 1 then 1 else 2; x[1] > 1 iff x[2] > 1; x[4] > 1 or x[1] > 1; x[1] > 1 and x[2] > 1;
         2 in x; 9 in x; x[1] in [1, 3]; [x[1]] < [2]; distinct([x[1], x[2] mod 2, x[4]]); is_prime(x[4]) or true; gcd(x[4], 6);
         pick(1, x[4], 0); pick(2, x[4], x[3] + 5); pick(3, x[4], x[4]); both(1, 2, x[4]); both(2, 1, x[4]); both(1, 1, x[4]); height(x, 4);
         lis(x); lds(x); inversions(x); descents(x); contains(x, [2, 1]); avoids(x, [1, 2]); occurrences(x, [2, 1]); occurrences(x, 1..3)",
        "x[2..5]; x[5]; x[x[4] + 1]; pick(x[4], 1, 2); min([a for a in x where a > 2]); first(a for a in x where a > 2); distinct(x);
         exists a in x where a > x[4]: true; forall a in x where a < x[4]: false; forall a in x: a < 3;
         (if x[4] > 1 then \"ab\" else \"c\") in \"abc\";
         subsets(x); subsets(x, 2); difference(x, {1}); inverse(x); forall s in runs(hop): always(s.at < x[4])",
    );
    assert_sound(
        &[
            "arrangements([1, 1, 2, 3])",
            "partitions(6)",
            "compositions(4)",
            "dyck_paths(3)",
            "multisets(1..3, 3)",
        ],
        "len(x); sum(x); inversions(x); occurrences(x, [2, 1]); lis(x)",
        "contains(x, [1, 2]); x[2]; x[1..2]; reverse(x); len(set(x))",
    );
}

#[test]
fn sets_are_foreseen() {
    assert_sound(
        &["subsets(1..5, 3)"],
        "2 in x; 3 not in x; sort(x); list(x); len(x); min(x); difference(x, {2}); len(difference(x, {4, 5})); subsets(x); subsets(x, 2);
         subsets(x, 0); subsets(x, 4); sum(sum(T) for T in subsets(x, 2)); len({a mod 2 for a in x})",
        "list(x)[4]; subsets(x, -1)",
    );
    assert_sound(
        &["subsets(1..5)"],
        "1 in x; 2 not in x; len(x); sum(x); difference(x, {2}); len({a + b for a, b in x})",
        "min(x); subsets(x); subsets(x, 2); list(x)[2]",
    );
    assert_sound(
        &["subsets(cells(grid(2, 3)))", "subsets(cells(grid(2, 3)), 3)"],
        "rounds(grid(2, 3), x); fills(grid(2, 3, threshold: 1), x); fills(grid(2, 3, threshold: 1), difference(x, {(1, 1)}))",
        "fills(grid(2, 3), x); fills(grid(2, 2), x)",
    );
}

#[test]
fn a_first_part_tells_all_that_it_should() {
    assert_known(
        "perms(4)",
        &[4],
        "inversions(x) >= 3; occurrences(x, [2, 1]) >= 3; not avoids(x, [2, 1]); [x, x][1][1] = 4; len(set(x)) >= 1; list(x)[1] = 4;
         sort(x) != [1, 1, 1, 1]; reverse(x)[4] = 4; exists a in x: a = 4; forall a in x: a > 0; x[4] <= 4; not distinct([x[1], 4, x[4]])",
    );
    assert_known("subsets(1..5, 3)", &[2], "sort(x)[1] = 2; 1 not in x");
    assert_known("compositions(4)", &[], "len(x) <= 4");
    assert_known("words([-300, 0, 300], 2)", &[], "abs(x[2]) >= 0");
}
