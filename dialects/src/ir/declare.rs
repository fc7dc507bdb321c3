//! An op is declared once, with [`op!`](crate::op).

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use pliron::context::Context;
use pliron::op::{Op, OpObj, op_cast};
use pliron::parsable::{ParseResult, StateStream};
use pliron::r#type::TypeHandle;
use pliron_derive::op_interface;
use rustc_hash::FxHashMap;

use super::{Attr, AttrValue, Draft, OpExt, OpPtr, Result};
use crate::ensure;
use crate::text::{Format, Reader, Writer};

/// The outcome of a check: the rule that is broken, if any.
pub type Verdict<T = ()> = std::result::Result<T, String>;

/// What pliron needs to create an op of one Rust type.
type ConcreteOp = (fn(OpPtr) -> OpObj, std::any::TypeId);

/// How many results an op has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Results {
    None,
    One,
    Any,
}

/// The custom form of an op: what follows its name.
pub enum Syntax {
    /// As a [`Format`] says.
    Format(&'static str),
    /// As these two functions say.
    Custom(
        fn(&mut Reader<'_, '_>, &mut Draft) -> Result<()>,
        fn(&mut Writer<'_, '_>, OpPtr) -> fmt::Result,
    ),
    /// There is only the generic form.
    Generic,
}

/// One declared attribute of an op.
pub struct AttrSpec {
    /// The name in text.
    pub name: &'static str,
    /// What the attribute must be, in words.
    pub expected: fn() -> String,
    pub(crate) accepts: fn(Option<&Attr>) -> bool,
    pub(crate) read_bare: fn(&mut Reader<'_, '_>) -> Result<Attr>,
    pub(crate) write_bare: fn(&Attr, &Context, &mut fmt::Formatter<'_>) -> fmt::Result,
}

impl AttrSpec {
    /// An attribute that stores a `T`.
    pub const fn of<T: AttrValue>(name: &'static str) -> Self {
        Self {
            name,
            expected: T::expected,
            accepts: |attr| T::from_attr(attr).is_some(),
            read_bare: T::read_bare,
            write_bare: T::write_bare,
        }
    }

    /// Whether an op may leave it out.
    pub fn is_optional(&self) -> bool {
        (self.accepts)(None)
    }
}

/// Everything that is declared about an op.
pub struct OpSpec {
    /// `dialect.name`
    pub name: &'static str,
    /// The doc comment.
    pub doc: &'static str,
    /// The operands that every such op has.
    pub operands: &'static [&'static str],
    /// The name of any further operands.
    pub variadic: Option<&'static str>,
    /// The op's own attributes.
    pub attributes: &'static [AttrSpec],
    /// The number of results.
    pub results: Results,
    /// The number of regions. Each has one block at most.
    pub regions: usize,
    /// The op that ends each region's block, if one must.
    pub terminator: Option<&'static str>,
    /// Whether the regions are kept from using values defined outside them.
    pub isolated: bool,
    /// Whether the op only computes its results, so that it may be merged or erased.
    pub pure: bool,
    /// Upstream's `operandSegmentSizes`, for an op whose optional operands we never use.
    /// It exists only in the generic form.
    pub segments: &'static [i64],
    /// The custom form.
    pub syntax: Syntax,
    /// The result's type, where the custom form does not spell it.
    pub result_type: Option<fn(&Context, &Draft) -> Option<TypeHandle>>,
    #[doc(hidden)]
    pub info: fn() -> ConcreteOp,
    #[doc(hidden)]
    pub parse: for<'a> fn(&mut StateStream<'a>) -> ParseResult<'a, OpObj>,
    #[doc(hidden)]
    pub format: &'static OnceLock<Format>,
}

impl OpSpec {
    #[doc(hidden)]
    pub const fn of<T: Op>(
        parse: for<'a> fn(&mut StateStream<'a>) -> ParseResult<'a, OpObj>,
        format: &'static OnceLock<Format>,
    ) -> Self {
        Self {
            name: "",
            doc: "",
            operands: &[],
            variadic: None,
            attributes: &[],
            results: Results::None,
            regions: 0,
            terminator: None,
            isolated: false,
            pure: false,
            segments: &[],
            syntax: Syntax::Format("$operands attr-dict : functional-type"),
            result_type: None,
            info: T::get_concrete_op_info,
            parse,
            format,
        }
    }

    /// The part of the name before the dot.
    pub fn dialect(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(dialect, _)| dialect)
    }

    /// The declared attribute called `name`.
    pub fn attribute(&self, name: &str) -> Option<&'static AttrSpec> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    fn check(&self, op: OpPtr, ctx: &Context) -> Verdict {
        let operation = op.deref(ctx);
        let (operands, fixed) = (operation.get_num_operands(), self.operands.len());
        match self.variadic {
            Some(_) => {
                ensure!(operands >= fixed, "takes at least {fixed} operands, not {operands}");
            }
            None => {
                ensure!(operands == fixed, "takes {fixed} operands, not {operands}");
            }
        }
        let results = operation.get_num_results();
        let expected = match self.results {
            Results::None => 0,
            Results::One => 1,
            Results::Any => results,
        };
        ensure!(results == expected, "has {expected} results, not {results}");
        let regions = operation.num_regions();
        ensure!(regions == self.regions, "has {} regions, not {regions}", self.regions);
        for AttrSpec { name, expected, accepts, .. } in self.attributes {
            ensure!(
                op.with_attr(ctx, name, accepts),
                "needs attribute '{name}' to be {}",
                expected()
            );
        }
        Ok(())
    }
}

/// An op that has an [`OpSpec`]. Other interfaces name this one as a supertrait, so that their
/// verifiers may use the op's accessors.
#[op_interface]
pub trait Declared {
    /// The declaration.
    fn declaration(&self) -> &'static OpSpec;

    /// Checks the op against its declaration.
    fn verify(op: &dyn Op, ctx: &Context) -> pliron::result::Result<()>
    where
        Self: Sized,
    {
        let spec = op_cast::<dyn Declared>(op).expect("called for this interface").declaration();
        Ok(op.get_operation().judge(ctx, spec.check(op.get_operation(), ctx))?)
    }
}

/// Every declared op.
#[linkme::distributed_slice]
pub static OPS: [&'static OpSpec];

/// Every declared op, sorted by name.
pub fn all_ops() -> Vec<&'static OpSpec> {
    let mut ops = OPS.to_vec();
    ops.sort_by_key(|spec| spec.name);
    ops
}

/// The op called `name`.
pub fn find_op(name: &str) -> Option<&'static OpSpec> {
    static BY_NAME: LazyLock<FxHashMap<&str, &OpSpec>> =
        LazyLock::new(|| OPS.iter().map(|&spec| (spec.name, spec)).collect());
    BY_NAME.get(name).copied()
}

/// Declares an op: its pliron op, accessors, `build`, `Parsable`, `Printable`, verifier and
/// registry entry.
///
/// ```
/// use deeploy_dialects::ir::{Syntax, prelude::*};
/// use deeploy_dialects::{ensure, op};
///
/// op! {
///     /// Repeats a tensor.
///     RepeatOp = "demo.repeat"(input) { times: i64 } -> Value;
///     pure: true,
///     syntax: Syntax::Format("$input by $times attr-dict : functional-type");
///     @verify(op, ctx) {
///         ensure!(op.times(ctx) > 0, "must repeat at least once");
///         Ok(())
///     }
/// }
/// ```
///
/// Further operands are named after a semicolon: `(first; rest)`. The results are `-> Value`
/// for one, `-> Values` for any number and `-> Nothing` for none. The fields after that are
/// those of [`OpSpec`].
#[macro_export]
macro_rules! op {
    (
        $(#[doc = $doc:expr])+
        $type:ident = $name:literal ($($operand:ident),* $(; $variadic:ident)?)
        { $($attribute:ident: $attribute_type:ty),* $(,)? } -> $results:ident;
        $($($field:ident: $value:expr),+;)?
        $(@verify($op:ident, $ctx:ident) $verify:block)?
    ) => {
        #[::pliron::derive::pliron_op(name = $name)]
        $(#[doc = $doc])+
        pub struct $type;

        #[allow(non_snake_case, clippy::too_many_arguments)]
        const _: () = {
            use ::pliron::context::Context;
            use ::pliron::op::{Op, OpObj};
            use ::pliron::{common_traits, identifier, location, opts::dce, parsable, printable};
            use $crate::ir::{Builder, Declared, Draft, OpExt, OpSpec};

            static FORMAT: std::sync::OnceLock<$crate::text::Format> = std::sync::OnceLock::new();
            static SPEC: OpSpec = OpSpec {
                name: $name,
                doc: concat!($($doc, "\n"),+),
                operands: &[$(stringify!($operand)),*],
                $(variadic: Some(stringify!($variadic)),)?
                attributes: &[$($crate::ir::AttrSpec::of::<$attribute_type>(stringify!($attribute))),*],
                results: $crate::op!(@count $results),
                $($($field: $value,)+)?
                ..OpSpec::of::<$type>(
                    |stream| <$type as parsable::Parsable>::parse(stream, Vec::new()),
                    &FORMAT,
                )
            };

            #[::linkme::distributed_slice($crate::ir::OPS)]
            static ENTRY: &OpSpec = &SPEC;

            impl $type {
                /// The op's name in text.
                pub const NAME: &str = $name;

                /// A draft of this op with no operands, attributes or results yet.
                pub fn draft() -> Draft {
                    Draft::new(&SPEC)
                }

                $crate::op!(@build $results (builder, draft) (
                    $($operand: ::pliron::value::Value,)*
                    $($variadic: &[::pliron::value::Value],)?
                    $($attribute: $attribute_type,)*
                ) {
                    #[allow(unused_mut)]
                    let mut draft = Self::draft();
                    $(draft.operands.push($operand);)*
                    $(draft.operands.extend($variadic);)?
                    $(draft.set(stringify!($attribute), $attribute);)*
                    draft
                });

                $crate::op!(@operands 0; $($operand)*; $($variadic)?);

                $(
                    #[doc = concat!("The attribute `", stringify!($attribute), "`.")]
                    pub fn $attribute(self, ctx: &Context) -> $attribute_type {
                        self.get_operation().attr(ctx, stringify!($attribute)).expect("verified")
                    }
                )*
            }

            impl OpExt for $type {
                fn op(self) -> $crate::ir::OpPtr {
                    self.get_operation()
                }
            }

            #[::pliron::derive::op_interface_impl]
            impl Declared for $type {
                fn declaration(&self) -> &'static OpSpec {
                    &SPEC
                }
            }

            #[::pliron::derive::op_interface_impl]
            impl dce::SideEffects for $type {
                fn has_side_effects(&self, _: &Context) -> bool {
                    !SPEC.pure
                }
            }

            impl common_traits::Verify for $type {
                fn verify(&self, _ctx: &Context) -> ::pliron::result::Result<()> {
                    $(
                        fn check($op: $type, $ctx: &Context) -> $crate::ir::Verdict $verify
                        self.get_operation().judge(_ctx, check(*self, _ctx))?;
                    )?
                    Ok(())
                }
            }

            impl parsable::Parsable for $type {
                type Arg = Vec<(identifier::Identifier, location::Location)>;
                type Parsed = OpObj;

                fn parse<'a>(
                    stream: &mut parsable::StateStream<'a>,
                    _: Self::Arg,
                ) -> parsable::ParseResult<'a, OpObj> {
                    $crate::text::parse_custom(stream, &SPEC)
                }
            }

            impl printable::Printable for $type {
                fn fmt(
                    &self,
                    ctx: &Context,
                    state: &printable::State,
                    f: &mut std::fmt::Formatter<'_>,
                ) -> std::fmt::Result {
                    $crate::text::print_op(self.get_operation(), ctx, state, f)
                }
            }
        };
    };

    (@count Nothing) => { $crate::ir::Results::None };
    (@count Value) => { $crate::ir::Results::One };
    (@count Values) => { $crate::ir::Results::Any };

    (@build Nothing ($builder:ident, $draft:ident) ($($parameters:tt)*) $make:block) => {
        /// Inserts such an op.
        pub fn build($builder: &mut Builder<'_>, $($parameters)*) -> Self {
            let $draft = $make;
            Self::from_operation($builder.insert($draft))
        }
    };
    (@build Value ($builder:ident, $draft:ident) ($($parameters:tt)*) $make:block) => {
        /// Inserts such an op and returns its result.
        pub fn build(
            $builder: &mut Builder<'_>,
            $($parameters)*
            result: ::pliron::r#type::TypeHandle,
        ) -> ::pliron::value::Value {
            let mut $draft = $make;
            $draft.results.push(result);
            $builder.insert($draft).result($builder.ctx)
        }
    };
    (@build Values ($builder:ident, $draft:ident) ($($parameters:tt)*) $make:block) => {
        /// Inserts such an op.
        pub fn build(
            $builder: &mut Builder<'_>,
            $($parameters)*
            results: &[::pliron::r#type::TypeHandle],
        ) -> Self {
            let mut $draft = $make;
            $draft.results.extend(results);
            Self::from_operation($builder.insert($draft))
        }
    };

    (@operands $position:expr; $first:ident $($rest:ident)*; $($variadic:ident)?) => {
        #[doc = concat!("The operand `", stringify!($first), "`.")]
        pub fn $first(self, ctx: &Context) -> ::pliron::value::Value {
            self.get_operation().deref(ctx).get_operand($position)
        }
        $crate::op!(@operands $position + 1; $($rest)*; $($variadic)?);
    };
    (@operands $position:expr; ; $($variadic:ident)?) => {
        $(
            #[doc = concat!("The operands `", stringify!($variadic), "`.")]
            pub fn $variadic(self, ctx: &Context) -> Vec<::pliron::value::Value> {
                self.get_operation().operands(ctx).split_off($position)
            }
        )?
    };
}
