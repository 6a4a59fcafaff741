//! The generators of classes and the twins on graphs and matrices, against the kernel and against published counts.

use std::sync::Arc;

use fastrand::Rng;
use kernel::budget::Budget;
use kernel::certificate::{Decision, Search};
use kernel::check::Status;
use kernel::eval::{Context, Evaluator, Plain, on_large_stack};
use kernel::library::classes::files::GraphFile;
use kernel::library::graphs::formats::{read_file, to_graph6};
use kernel::value::graph::Graph;
use kernel::value::{Class, Source, Value};

use super::library::{listings_agree, value};
use super::samples::members;
use super::{certify, decide, examine, program, summary, verifier};
use crate::shared::Handover;
use crate::twins::Kind;
use crate::{families, structured};

fn class(call: &str) -> Arc<dyn Class> {
    let Some(Source::Class(class)) = value(call).expect(call).source().cloned() else {
        panic!("{call}")
    };
    class
}

fn random_graph(rng: &mut Rng, order: usize) -> Graph {
    let density = rng.f64();
    let mut graph = Graph::empty(order);
    for v in 0..order {
        (0..v).filter(|_| rng.f64() < density).for_each(|u| graph.join(u, v));
    }
    graph
}

fn is_proved_and_checked(truth: &str) {
    let certificate = certify(&format!("claim c: {truth}"));
    assert_eq!(certificate.verdict, Decision::Proved, "{truth}");
    assert_eq!(
        on_large_stack(|| examine(&certificate, u64::MAX)).status,
        Status::Checked,
        "{truth}"
    );
}

#[test]
fn both_generators_give_the_published_counts() {
    for (domain, sizes, counts) in [
        // OEIS A000088, A001349, A006785, A006786, A002851, A000084, A022562
        ("unlabelled_graphs(n)", "0..8", "1, 1, 2, 4, 11, 34, 156, 1044, 12346"),
        (
            "unlabelled_graphs(n, connected: true)",
            "1..7",
            "1, 1, 2, 6, 21, 112, 853",
        ),
        (
            "unlabelled_graphs(n, without: [complete_graph(3)])",
            "1..9",
            "1, 2, 3, 7, 14, 38, 107, 410, 1897",
        ),
        (
            "unlabelled_graphs(n, without: [cycle_graph(4)])",
            "1..9",
            "1, 2, 4, 8, 18, 44, 117, 351, 1230",
        ),
        (
            "unlabelled_graphs(2n, connected: true, min_degree: 3, max_degree: 3)",
            "2..6",
            "1, 2, 5, 19, 85",
        ),
        (
            "unlabelled_graphs(n, without_induced: [path_graph(4)])",
            "1..8",
            "1, 2, 4, 10, 24, 66, 180, 522",
        ),
        (
            "unlabelled_graphs(n, connected: true, without_induced: [complete_bipartite(1, 3)])",
            "1..8",
            "1, 1, 2, 5, 14, 50, 191, 881",
        ),
        // A000055, A000568, A000112, A000105, A001168
        (
            "trees(n)",
            "0..16",
            "1, 1, 1, 1, 2, 3, 6, 11, 23, 47, 106, 235, 551, 1301, 3159, 7741, 19320",
        ),
        ("tournaments(n)", "0..8", "1, 1, 1, 2, 4, 12, 56, 456, 6880"),
        ("posets(n)", "0..7", "1, 1, 2, 5, 16, 63, 318, 2045"),
        ("polyominoes(n)", "1..10", "1, 1, 2, 5, 12, 35, 108, 369, 1285, 4655"),
        (
            "polyominoes(n, fixed: true)",
            "1..9",
            "1, 2, 6, 19, 63, 216, 760, 2725, 9910",
        ),
        // A006880
        ("primes(10^n)", "0..6", "0, 4, 25, 168, 1229, 9592, 78498"),
    ] {
        is_proved_and_checked(&format!("[len({domain}) for n in {sizes}] = [{counts}]"));
    }
}

/// These take neither generator's word: the classes must account for every labelled object.
#[test]
fn no_class_is_missing_or_repeated() {
    is_proved_and_checked(
        "forall n in 0..7: sum(n! / automorphisms(g) for g in unlabelled_graphs(n)) = 2^binomial(n, 2)",
    );
    is_proved_and_checked("forall n in 2..12: sum(n! / automorphisms(t) for t in trees(n)) = n^(n - 2)");
    is_proved_and_checked(
        "forall g in labelled_graphs(5): count(h in unlabelled_graphs(5) where is_isomorphic(g, h)) = 1",
    );
    is_proved_and_checked(
        "forall g in labelled_graphs(4): (g in unlabelled_graphs(4)) = (g in list(unlabelled_graphs(4)))",
    );
    is_proved_and_checked("forall g in labelled_graphs(5): (g in trees(5)) = (g in list(trees(5)))");
    for domain in [
        "tournaments(3)",
        "posets(3)",
        "polyominoes(3)",
        "polyominoes(3, fixed: true)",
        "matchings(1)",
    ] {
        is_proved_and_checked(&format!(
            "forall S in subsets([(a, b) for a, b in 1..3]): (S in {domain}) = (S in list({domain}))"
        ));
    }
}

#[test]
fn the_listings_agree_under_any_options() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..150 {
        let mut patterns =
            || Value::list((0..rng.usize(..3)).map(|size| random_graph(&mut rng, 3 + size + size % 2))).to_string();
        let forbidden = format!("without: {}, without_induced: {}", patterns(), patterns());
        let degrees = format!("min_degree: {}, max_degree: {}", rng.u8(..3), rng.u8(1..8));
        let call = format!(
            "unlabelled_graphs({}, connected: {}, {degrees}, {forbidden})",
            rng.u8(..8),
            rng.bool()
        );
        assert!(listings_agree(&class(&call), &mut rng), "{call}");
    }
    for small in [
        "unlabelled_graphs(0, without: [empty_graph(0)])",
        "unlabelled_graphs(3, without: [empty_graph(1)])",
        "unlabelled_graphs(14, max_degree: 2)",
        "polyominoes(8, fixed: true)",
    ] {
        assert!(listings_agree(&class(small), &mut rng), "{small}");
    }
    for large in [
        "unlabelled_graphs(9)",
        "unlabelled_graphs(11, without: [complete_graph(3)])",
        "trees(17)",
        "posets(9)",
        "tournaments(9)",
        "polyominoes(11)",
        "tableaux([5, 4, 3, 2])",
    ] {
        assert!(!listings_agree(&class(large), &mut rng), "{large}");
    }
}

/// The twin's value and the definition's, where the twin gives one.
fn compare(name: &str, arguments: &[Value]) -> bool {
    let budget = Budget::unlimited();
    let Some(fast) = structured::apply(&budget.meter(), name, arguments).unwrap() else {
        return false;
    };
    let call = format!("{name}{}", Value::tuple(arguments.iter().cloned()))
        .replace(", false)", ")")
        .replace(", true)", ", induced: true)");
    let program = program(&format!("table t for z in 1..1, let x = symbol(\"x\"): \"v\" = {call}"));
    let context = Context::new(&program);
    let rows = Evaluator::new(&context, &Plain, &budget)
        .value(&program.statement.body)
        .unwrap();
    assert_eq!(fast, rows.items()[0].items()[2], "{call}");
    true
}

#[test]
fn each_twin_on_graphs_agrees_with_its_definition() {
    let mut rng = Rng::with_seed(4);
    let mut graphs = Vec::new();
    for n in 0..=6 {
        let listing = class(&format!("unlabelled_graphs({n})"))
            .listing(&Budget::unlimited().meter())
            .unwrap();
        graphs.extend(members(&*listing, 0..listing.positions()));
    }
    graphs.extend((0..80).map(|size| random_graph(&mut rng, 7 + size % 4).into()));
    let x = value("symbol(\"x\")").unwrap();
    on_large_stack(|| {
        for twin in structured::all().filter(|twin| twin.takes[0] == Kind::Graph) {
            let mut compared = 0;
            for graph in &graphs {
                let order = Graph::of(graph).order().max(1);
                let further = twin.takes[1..].iter().map(|kind| match kind {
                    Kind::Scalar if twin.takes[1] == Kind::Graph => rng.bool().into(),
                    Kind::Scalar => rng.usize(1..=order).into(),
                    Kind::Numbers => Value::set((1..=order).filter(|_| rng.bool())),
                    Kind::Graph => rng.choice(&graphs[..53]).unwrap().clone(),
                    Kind::Variable => rng.choice([x.clone(), x.clone(), Value::Int(-2)]).unwrap(),
                    Kind::Matrix => unreachable!("a matrix comes first"),
                });
                compared += usize::from(compare(
                    twin.name,
                    &Vec::from_iter([graph.clone()].into_iter().chain(further)),
                ));
            }
            assert!(compared > graphs.len() / 2, "{}", twin.name);
        }
    });
}

#[test]
fn each_twin_on_matrices_agrees_with_its_definition() {
    let mut rng = Rng::with_seed(5);
    let x = value("symbol(\"x\")").unwrap();
    for twin in structured::all().filter(|twin| twin.takes[0] == Kind::Matrix) {
        let mut compared = 0;
        for turn in 0..300 {
            let rows = turn % 6;
            let columns = if turn % 5 == 0 { rng.usize(..6) } else { rows };
            let size: i64 = rng.choice([1, 1, 9, 1 << 20, i64::MAX]).unwrap();
            let matrix = Value::list((0..rows).map(|_| Value::list((0..columns).map(|_| rng.i64(-size..=size)))));
            compared += usize::from(compare(twin.name, &[matrix, x.clone()][..twin.takes.len()]));
        }
        assert!(compared > 150, "{}", twin.name);
    }
}

#[test]
fn both_readers_of_a_file_give_its_graphs() {
    let mut rng = Rng::with_seed(6);
    let mut graphs: Vec<Graph> = (0..3000).map(|turn| random_graph(&mut rng, turn % 65)).collect();
    let mut text = String::from_iter(graphs.iter().map(|graph| to_graph6(graph) + "\n"));
    // The first is the example in McKay's description of sparse6. nauty's `copyg -s` wrote the others.
    for (line, call) in [
        (":Fa@x^", "graph(7, {(1, 2), (1, 3), (2, 3), (6, 7)})"),
        (":?", "empty_graph(0)"),
        (":An", "path_graph(2)"),
        (":CcJ", "graph(4, {(1, 2), (1, 3), (2, 3)})"),
    ] {
        text += &format!("{line}\n");
        graphs.push(Graph::of(&value(call).unwrap()));
    }
    let class: Arc<dyn Class> = Arc::new(GraphFile(read_file(text.as_bytes()).unwrap().into()));
    let meter = Budget::unlimited().meter();
    let expected = Vec::from_iter(graphs.into_iter().map(Value::from));
    for listing in [
        families::listing(&*class, &meter).unwrap(),
        class.clone().listing(&meter).unwrap(),
    ] {
        assert_eq!(members(&*listing, 0..listing.positions()), expected);
        assert_eq!(members(&*listing, 1023..2049), expected[1023..2049]);
    }
}

/// Here there are levels beneath the positions, and a chunk has many members.
#[test]
fn pruned_and_compiled_loops_over_large_classes_agree_with_plain_ones() {
    for statement in [
        "claim c: forall t in trees(15) where max(degrees(t)) <= 3 and matching_number(t) < 7: diameter(t) < 10",
        "claim c: forall t in trees(15): 1 / (count(v in vertices(t) where degree(t, v) = 1) - 3) > 0",
        "claim c: exists t in trees(15): not has_subgraph(t, complete_bipartite(1, 3)) and is_connected(t)",
        "claim c: forall p in primes(10^6): is_prime(p + 114) or exists k in 1..113: is_prime(p + k) and k < 100",
        "table c for z in 1..1: \"v\" = count(p in linear_extensions(9, {(1, 2), (3, 4)}) where forall 1 <= i < 9: |p[i] - p[i + 1]| > 2)",
        "table c for z in 1..1: \"v\" = tally(len(T) for T in tournaments(8) where forall (a, b) in T: a < b or b > 2)",
    ] {
        let program = program(statement);
        let [plain, compiled] = [Search::Plain, Search::Engines]
            .map(|search| on_large_stack(|| summary(&decide(&verifier(search, Handover::AtOnce, 2), &program))));
        assert_eq!(plain, compiled, "{statement}");
    }
}

/// Arithmetic hides a limit from the pruning.
#[test]
fn each_inherited_limit_prunes_no_member_of_any_class() {
    let limits = [
        "clique_number(g) <= 2",
        "independence_number(g) <= 3",
        "independence_number(g) <= 8",
        "chromatic_number(g) <= 2",
        "matching_number(g) <= 3",
        "girth(g) >= 5",
        "max(degrees(g)) <= 2",
        "max(degrees(g)) <= 3",
        "len(edges(g)) <= 15",
        "is_bipartite(g)",
        "is_planar(g)",
        "not has_subgraph(g, path_graph(6))",
        "not has_subgraph(g, complete_bipartite(1, 3), induced: true)",
    ];
    for class in [
        "trees(16)",
        "unlabelled_graphs(8)",
        "unlabelled_graphs(8, connected: true, max_degree: 4)",
    ] {
        let counts = |form: &str| {
            let counts = limits.map(|limit| format!("count(g in {class} where {})", form.replace('$', limit)));
            let program = program(&format!("table c for z in 1..1: \"v\" = [{}]", counts.join(", ")));
            let outcome = on_large_stack(|| decide(&verifier(Search::Engines, Handover::AtOnce, 2), &program));
            outcome.certificate().unwrap().rows.clone()
        };
        assert_eq!(counts("$"), counts("(if $ then 1 else 0) + 1 = 2"), "{class}");
    }
}
