//! Resource variables and variable tensors, which become the network's state.

use deeploy_passes::variables::Variables;
use rustc_hash::FxHashMap;

use super::prelude::*;

rules! {
    "VAR_HANDLE" [] => handle;
    "READ_VARIABLE" [] => read;
    "ASSIGN_VARIABLE" [] => assign;
    "CALL_ONCE" [] "Must assign constants, before the variables are used" => call_once;
}

/// What tells variables apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// The number of a subgraph, and of a tensor there.
    Tensor((i32, i32)),
    /// The value of a handle.
    Resource(i64),
}

/// The variables of a model.
pub struct Store {
    pub variables: Variables<Key>,
    /// How many times any has been written.
    pub writes: usize,
    /// The handle for each container and name.
    handles: FxHashMap<(Vec<u8>, Vec<u8>), i64>,
    initial: FxHashMap<Key, Dense>,
    is_initializing: bool,
}

impl Store {
    pub fn new(variables: Variables<Key>) -> Self {
        let (handles, initial) = Default::default();
        Self { variables, writes: 0, handles, initial, is_initializing: false }
    }

    fn write(&mut self, graph: &Graph<'_>, key: Key, value: Value) -> Result<()> {
        if !self.is_initializing {
            self.writes += 1;
            return self.variables.write(graph.builder.ctx, key, value);
        }
        ensure!(!self.variables.is_in_use(&key), "initialises a variable that has been used");
        self.initial.insert(key, graph.known(value).ok_or("needs a constant as the first value")?);
        Ok(())
    }
}

/// Writes the variable tensor that is the node's input at `position`.
pub fn update(graph: &mut Graph<'_>, node: &Node<'_>, position: usize, value: Value) -> Result<()> {
    let input = node.input(position)?;
    ensure!(input.declared.is_variable, "needs input {position} to be a variable tensor");
    let value = graph.reshape(value, &input.declared.stored_shape)?;
    node.importer.store.borrow_mut().write(graph, Key::Tensor(input.place), value)
}

fn handle(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let schema::VariableOptions { container, name } = node.options()?;
    let handles = &mut node.importer.store.borrow_mut().handles;
    let next = handles.len() as i64;
    Ok(graph.scalar(Element::I32, *handles.entry((container.into(), name.into())).or_insert(next)))
}

fn key(graph: &Graph<'_>, node: &Node<'_>) -> Result<Key> {
    node.array(graph, 0).map(|[handle]| Key::Resource(handle))
}

fn read(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<Value> {
    let (key, mut store) = (key(graph, node)?, node.importer.store.borrow_mut());
    let initial = store.initial.get(&key).cloned().unwrap_or(node.output()?.initial_state());
    if store.is_initializing {
        return Ok(graph.constant(initial));
    }
    Ok(store.variables.read(graph.builder.ctx, key, initial))
}

fn assign(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<()> {
    node.importer.store.borrow_mut().write(graph, key(graph, node)?, node.value(1)?)
}

fn call_once(graph: &mut Graph<'_>, node: &Node<'_>) -> Result<()> {
    let (subgraph, store) =
        (node.options::<schema::CallOnceOptions>()?.subgraph, &node.importer.store);
    let was_initializing = std::mem::replace(&mut store.borrow_mut().is_initializing, true);
    let outcome = node.importer.call(graph, subgraph, &[]);
    store.borrow_mut().is_initializing = was_initializing;
    outcome.map(drop)
}
