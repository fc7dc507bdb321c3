//! Short ways to ask about ops, blocks, values and types.

use std::fmt;

use pliron::basic_block::BasicBlock;
use pliron::context::{Context, Ptr};
use pliron::identifier::Identifier;
use pliron::linked_list::ContainsLinkedList;
use pliron::location::Location;
use pliron::op::{Op, op_cast};
use pliron::operation::Operation;
use pliron::r#type::{Type, TypeHandle, Typed};
use pliron::value::Value;

use super::{
    Attr, AttrValue, Attrs, Declared, Element, Error, OpSpec, Result, ScalarType, TensorType,
    Verdict,
};

/// A handle to an op.
pub type OpPtr = Ptr<Operation>;
/// A handle to a block.
pub type Block = Ptr<BasicBlock>;

/// pliron's keys are identifiers, so names such as `tf.name` share a dictionary under this one.
const DOTTED: &str = "_dotted";

/// Methods of an op handle, typed or not.
pub trait OpExt: Copy {
    /// The handle.
    fn op(self) -> OpPtr;

    /// The declaration.
    fn spec(self, ctx: &Context) -> &'static OpSpec {
        let op = Operation::get_op_dyn(self.op(), ctx);
        op_cast::<dyn Declared>(&*op).expect("every op is declared with `op!`").declaration()
    }

    /// `dialect.name`
    fn name(self, ctx: &Context) -> &'static str {
        self.spec(ctx).name
    }

    /// This op as a `T`, if it is one.
    fn get<T: Op>(self, ctx: &Context) -> Option<T> {
        Operation::get_op(self.op(), ctx)
    }

    /// Whether this op is a `T`.
    fn is<T: Op>(self, ctx: &Context) -> bool {
        Operation::is_op::<T>(self.op(), ctx)
    }

    /// The operands.
    fn operands(self, ctx: &Context) -> Vec<Value> {
        self.op().deref(ctx).operands().collect()
    }

    /// The results.
    fn results(self, ctx: &Context) -> Vec<Value> {
        self.op().deref(ctx).results().collect()
    }

    /// The first result.
    fn result(self, ctx: &Context) -> Value {
        self.op().deref(ctx).get_result(0)
    }

    /// The block of a region, unless the region is empty.
    fn block(self, ctx: &Context, region: usize) -> Option<Block> {
        self.op().deref(ctx).get_region(region).deref(ctx).get_head()
    }

    /// The block of the first region, which a verified op with regions has.
    fn body(self, ctx: &Context) -> Block {
        self.block(ctx, 0).expect("verified")
    }

    /// The blocks of all regions.
    fn blocks(self, ctx: &Context) -> Vec<Block> {
        self.op().deref(ctx).regions().filter_map(|region| region.deref(ctx).get_head()).collect()
    }

    /// The op that holds this one.
    fn parent(self, ctx: &Context) -> Option<OpPtr> {
        self.op().deref(ctx).get_parent_op(ctx)
    }

    /// This op and all that it holds, each before its contents.
    fn walk(self, ctx: &Context) -> Vec<OpPtr> {
        let (mut found, mut pending) = (Vec::new(), vec![self.op()]);
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(op.blocks(ctx).iter().rev().flat_map(|block| block.iter(ctx).rev()));
        }
        found
    }

    /// Every `T` that [`Self::walk`] finds.
    fn find_all<T: Op>(self, ctx: &Context) -> Vec<T> {
        self.walk(ctx).into_iter().filter_map(|op| op.get(ctx)).collect()
    }

    /// Calls `read` with the attribute called `name`, without copying it.
    fn with_attr<R>(self, ctx: &Context, name: &str, read: impl FnOnce(Option<&Attr>) -> R) -> R {
        let operation = self.op().deref(ctx);
        let find = |name: &str| {
            let entry = operation.attributes.0.iter().find(|(key, _)| key.as_ref() == name);
            entry.and_then(|(_, attr)| attr.downcast_ref::<Attr>())
        };
        read(find(name).or_else(|| match find(DOTTED)? {
            Attr::Dict(dotted) => dotted.get(name),
            _ => None,
        }))
    }

    /// The attribute called `name`, if it stores a `T`.
    fn attr<T: AttrValue>(self, ctx: &Context, name: &str) -> Option<T> {
        self.with_attr(ctx, name, T::from_attr)
    }

    /// All attributes.
    fn attrs(self, ctx: &Context) -> Attrs {
        let mut attrs = Attrs::new();
        for (key, attr) in self.op().deref(ctx).attributes.0.iter() {
            match attr.downcast_ref::<Attr>() {
                Some(Attr::Dict(dotted)) if key.as_ref() == DOTTED => attrs.extend(dotted.clone()),
                attr => attrs.extend(attr.map(|attr| (key.to_string(), attr.clone()))),
            }
        }
        attrs
    }

    /// Replaces all attributes.
    fn set_attrs(self, ctx: &Context, attrs: Attrs) {
        let stored = &mut self.op().deref_mut(ctx).attributes;
        stored.0.clear();
        let mut dotted = Attrs::new();
        for (name, attr) in attrs {
            if Identifier::is_valid(&name) && name != DOTTED {
                stored.set(Identifier::try_new(name).expect("just checked"), attr);
            } else {
                dotted.insert(name, attr);
            }
        }
        if !dotted.is_empty() {
            stored.set(Identifier::new(DOTTED), Attr::Dict(dotted));
        }
    }

    /// Sets or removes one attribute.
    fn set_attr(self, ctx: &Context, name: &str, value: impl AttrValue) {
        let mut attrs = self.attrs(ctx);
        match value.to_attr() {
            Some(attr) => attrs.insert(name.into(), attr),
            None => attrs.remove(name),
        };
        self.set_attrs(ctx, attrs);
    }

    /// Where the op came from.
    fn location(self, ctx: &Context) -> Location {
        self.op().deref(ctx).loc().clone()
    }

    /// An error at this op: "'dialect.name' op `reason`".
    fn error(self, ctx: &Context, reason: impl fmt::Display) -> Error {
        Error::new(format!("'{}' op {reason}", self.name(ctx))).at(&self.location(ctx))
    }

    /// Turns a broken rule into an [error](Self::error) at this op.
    fn judge<T>(self, ctx: &Context, verdict: Verdict<T>) -> Result<T> {
        verdict.map_err(|reason| self.error(ctx, reason))
    }

    /// Erases an op whose results are unused.
    fn erase(self, ctx: &mut Context) {
        Operation::erase(self.op(), ctx);
    }

    /// Erases the op, and gives its users `values` for its results.
    fn replace(self, ctx: &mut Context, values: &[Value]) {
        for (old, new) in self.results(ctx).iter().zip(values) {
            old.replace_all_uses_with(ctx, new);
        }
        self.erase(ctx);
    }

    /// Moves the op in front of `other`.
    fn move_before(self, ctx: &Context, other: OpPtr) {
        self.op().unlink(ctx);
        self.op().insert_before(ctx, other);
    }

    /// Moves the op to the end of `block`.
    fn move_to_end(self, ctx: &Context, block: Block) {
        self.op().unlink(ctx);
        self.op().insert_at_back(block, ctx);
    }
}

impl OpExt for OpPtr {
    fn op(self) -> OpPtr {
        self
    }
}

/// Methods of a block handle.
pub trait BlockExt {
    /// The ops, in order.
    fn ops(self, ctx: &Context) -> Vec<OpPtr>;
    /// The arguments.
    fn arguments(self, ctx: &Context) -> Vec<Value>;
    /// The last op.
    fn last(self, ctx: &Context) -> Option<OpPtr>;
    /// The operands of the last op: what the block yields or returns.
    fn yielded(self, ctx: &Context) -> Vec<Value>;
}

impl BlockExt for Block {
    fn ops(self, ctx: &Context) -> Vec<OpPtr> {
        self.iter(ctx).collect()
    }

    fn arguments(self, ctx: &Context) -> Vec<Value> {
        self.deref(ctx).arguments().collect()
    }

    fn last(self, ctx: &Context) -> Option<OpPtr> {
        self.deref(ctx).get_tail()
    }

    fn yielded(self, ctx: &Context) -> Vec<Value> {
        self.last(ctx).map_or_else(Vec::new, |op| op.operands(ctx))
    }
}

/// Methods of a value.
pub trait ValueExt: Copy {
    /// The type.
    fn ty(self, ctx: &Context) -> TypeHandle;

    /// The op that defines this value, if that is a `T`.
    fn producer<T: Op>(self, ctx: &Context) -> Option<T>;

    /// The ops that use this value, once for each use, in no particular order.
    fn users(self, ctx: &Context) -> Vec<OpPtr>;

    /// The type of a value that is known to be a tensor.
    fn tensor(self, ctx: &Context) -> TensorType {
        self.ty(ctx).get(ctx).expect("verified to be a tensor")
    }

    /// The type of a scalar.
    fn scalar(self, ctx: &Context) -> Option<Element> {
        self.ty(ctx).get::<ScalarType>(ctx).map(|scalar| scalar.0)
    }

    /// The type as a `T`, or a verifier's complaint that the value is not `what`.
    fn expect<T: Type + Clone>(self, ctx: &Context, what: &str) -> Verdict<T> {
        let ty = self.ty(ctx);
        ty.get(ctx).ok_or_else(|| format!("expects {what}, not {}", ty.text(ctx)))
    }
}

impl ValueExt for Value {
    fn ty(self, ctx: &Context) -> TypeHandle {
        self.get_type(ctx)
    }

    fn producer<T: Op>(self, ctx: &Context) -> Option<T> {
        self.defining_op()?.get(ctx)
    }

    fn users(self, ctx: &Context) -> Vec<OpPtr> {
        self.uses(ctx).iter().map(|used| used.user_op()).collect()
    }
}

/// Methods of a type handle.
pub trait TypeExt {
    /// This type as a `T`, if it is one.
    fn get<T: Type + Clone>(self, ctx: &Context) -> Option<T>;
    /// The type in MLIR's syntax.
    fn text(self, ctx: &Context) -> impl fmt::Display;
}

impl TypeExt for TypeHandle {
    fn get<T: Type + Clone>(self, ctx: &Context) -> Option<T> {
        self.deref(ctx).downcast_ref::<T>().cloned()
    }

    fn text(self, ctx: &Context) -> impl fmt::Display {
        fmt::from_fn(move |f| write!(f, "{}", self.deref(ctx).disp(ctx)))
    }
}
