//! The binders of a loop that are walked as one tree.

use kernel::eval::{Context, Evaluator, Sweep};
use kernel::tree::Binding;

use crate::ir::{Constants, Product, Tree};

/// The trees of the loop's own binder and of those next to it, for as long as each has a domain that is the same in every
/// case. `None` if the first has no tree.
pub fn trees(evaluator: &Evaluator, sweep: &Sweep) -> Option<Vec<Tree>> {
    let Sweep { fold, binder, .. } = *sweep;
    let context = Context::new(evaluator.context.program);
    let mut constants = Constants::new(&context, evaluator.meter.budget());
    let mut trees = vec![Tree::of(sweep.collection)?];
    for next in (binder + 1..fold.binders.len()).take_while(|&next| fold.binders[next].binding == Binding::In) {
        let source = &fold.node.args[next];
        let read = source.free();
        let mut varying = fold.binders[binder..next]
            .iter()
            .flat_map(|earlier| earlier.pattern.variables());
        if varying.any(|variable| read.contains_key(&variable.slot)) || source.has_premise() {
            break;
        }
        let frame = evaluator.frame().iter().cloned();
        let domain = constants.get(|evaluator| evaluator.with_frame(frame, |evaluator| evaluator.lazy(source)));
        let Some(tree) = domain.as_ref().and_then(Tree::of) else {
            break;
        };
        trees.push(tree);
        if product(&trees).is_none() {
            trees.pop();
            break;
        }
    }
    Some(trees)
}

/// `None` if they cannot be walked as one.
pub fn product(trees: &[Tree]) -> Option<Product> {
    let (first, later) = trees.split_first()?;
    later
        .iter()
        .try_fold(Product::from(first.space), |product, tree| product.times(tree.space))
}
