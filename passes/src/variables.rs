//! Turns variables that are read and written into the state of a function.

use std::hash::Hash;

use deeploy_dialects::ensure;
use deeploy_dialects::ir::prelude::*;
use pliron::basic_block::BasicBlock;
use rustc_hash::FxHashMap;

/// The variables of one call of a network. One becomes state only if it is read before it is
/// written; see [`FuncOp`](deeploy_dialects::func::FuncOp).
pub struct Variables<Key> {
    body: Block,
    current: FxHashMap<Key, Value>,
    state: Vec<(Key, Dense)>,
}

impl<Key: Clone + Eq + Hash> Variables<Key> {
    /// No variables yet, for the function whose block is `body`.
    pub fn new(body: Block) -> Self {
        Self { body, current: FxHashMap::default(), state: Vec::new() }
    }

    /// Whether the variable has been read or written.
    pub fn is_in_use(&self, key: &Key) -> bool {
        self.current.contains_key(key)
    }

    /// The variable's value. It is `initial` before the first call.
    pub fn read(&mut self, ctx: &Context, key: Key, initial: Dense) -> Value {
        *self.current.entry(key.clone()).or_insert_with(|| {
            let ty = TensorType::of(&initial).handle(ctx);
            self.state.push((key, initial));
            let position = BasicBlock::push_argument(self.body, ctx, ty);
            self.body.deref(ctx).get_argument(position)
        })
    }

    /// Gives the variable a value of the type that it has had so far.
    pub fn write(&mut self, ctx: &Context, key: Key, value: Value) -> Result<()> {
        let new = value.tensor(ctx);
        let old = self.current.get(&key).unwrap_or(&value).tensor(ctx);
        ensure!(old == new, "writes a {new} to a variable that holds a {old}");
        self.current.insert(key, value);
        Ok(())
    }

    /// For each tensor of state, its initial value and its value for the next call.
    pub fn finish(self) -> Vec<(Dense, Value)> {
        self.state.into_iter().map(|(key, initial)| (initial, self.current[&key])).collect()
    }
}
