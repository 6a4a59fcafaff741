//! How the calls of each function are to be evaluated.

use std::collections::BTreeSet;

use crate::tree::{Calling, Function, Op};
use crate::value::Type;

fn callees(function: &Function) -> BTreeSet<usize> {
    let mut callees = BTreeSet::new();
    for clause in &function.clauses {
        clause.body.visit(&mut |node| {
            if let Op::Call(_, callee) | Op::Defined(_, callee) = node.op {
                callees.insert(callee);
            }
        });
    }
    callees
}

fn calls_itself(function: usize, graph: &[BTreeSet<usize>]) -> bool {
    let mut reached = BTreeSet::new();
    let mut todo = vec![function];
    while let Some(caller) = todo.pop() {
        todo.extend(graph[caller].iter().filter(|&&callee| reached.insert(callee)));
    }
    reached.contains(&function)
}

fn has_loop(function: &Function) -> bool {
    let mut found = false;
    for clause in &function.clauses {
        clause.body.visit(&mut |node| found |= node.as_fold().is_some());
    }
    found
}

pub fn classify(functions: &mut [Function]) {
    let graph: Vec<BTreeSet<usize>> = functions.iter().map(callees).collect();
    for (index, function) in functions.iter_mut().enumerate() {
        function.calling = match &function.parameters[..] {
            _ if calls_itself(index, &graph) => Calling::Recursive,
            [] => Calling::Constant,
            parameters if has_loop(function) && parameters.iter().all(|ty| *ty == Type::Number) => Calling::Remembered,
            _ => Calling::Direct,
        };
    }
}
