//! A piece of compiled code while it is being written: its module, its functions and the tables that it refers to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use kernel::budget::Budget;
use kernel::eval::Context;
use kernel::tree::Program;

use super::lasting::Lasting;
use super::service::Tables;

/// How much compiling the work ahead can repay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Optimisation {
    Quick,
    Thorough,
}

/// The integers that arithmetic is done in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    OneWord,
    /// Wherever a result might not fit one.
    TwoWords,
}

pub struct Unit<'a> {
    pub program: &'a Program,
    pub lasting: &'a Lasting,
    pub width: Width,
    pub module: Jit,
    pub tables: Tables,
    /// The most copies that unrolling may make of any code.
    pub unrolling: u64,
    /// The parts that the plain evaluator works out in each case.
    pub handed_over: BTreeSet<String>,
    pub functions: BTreeMap<usize, FuncId>,
    /// Instructions that may still be written; `None` once there were too many.
    pub room: Option<usize>,
    pub visits: usize,
    /// Apart from the search's own, so that nothing worked out here is remembered there.
    pub context: &'a Context<'a>,
    pub steps: Budget,
}

/// A module that frees its code when it is dropped, which Cranelift's own does not.
pub struct Jit(pub Option<JITModule>);

impl Deref for Jit {
    type Target = JITModule;

    fn deref(&self) -> &JITModule {
        self.0.as_ref().expect("it is taken only on drop")
    }
}

impl DerefMut for Jit {
    fn deref_mut(&mut self) -> &mut JITModule {
        self.0.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Jit {
    #[expect(unsafe_code)]
    fn drop(&mut self) {
        // SAFETY: the only pointer into a module is the `entry` of the `Code` that owns it, and no call through that
        // outlives a borrow of the `Code`.
        self.0
            .take()
            .into_iter()
            .for_each(|module| unsafe { module.free_memory() });
    }
}

impl Unit<'_> {
    pub fn declare(&mut self, parameters: usize) -> FuncId {
        let signature = signature(&self.module, parameters + 1);
        self.module
            .declare_anonymous_function(&signature)
            .expect("an anonymous function clashes with none")
    }
}

pub fn signature(module: &JITModule, words: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); words],
        returns: vec![AbiParam::new(I64)],
        call_conv: module.isa().default_call_conv(),
    }
}
