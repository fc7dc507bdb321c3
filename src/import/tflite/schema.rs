//! The tables of a `.tflite` file that we read. A field's position is its slot in the flatbuffer.
//!
//! Every read is checked against the file's bounds. Lists are decoded an element at a time, so
//! a file that points at one list many times costs nothing.

use deeploy_dialects::ir::Error;
use planus::errors::ErrorKind;
use planus::table_reader::Table;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorReadInner};

/// The bytes at offset 4 of every model.
pub const IDENTIFIER: &[u8] = b"TFL3";

/// A list of tables.
pub type Tables<'a, T> = Vector<'a, Result<T, ErrorKind>>;
/// A list of sizes, axes or positions.
pub type Ints<'a> = Vector<'a, i32>;
/// A string, which need not be UTF-8.
pub type Text<'a> = &'a [u8];

/// A place that may hold a table of any kind: a union's value, or a part that we only detect.
#[derive(Clone, Copy)]
pub struct Part<'a>(Option<(SliceWithStartOffset<'a>, usize)>);

impl<'a> TableRead<'a> for Part<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, at: usize) -> Result<Self, ErrorKind> {
        Ok(Self(Some((buffer, at))))
    }
}

impl<'a> Part<'a> {
    /// The table that a file starts with.
    pub fn root(file: &'a [u8]) -> Self {
        Self(Some((SliceWithStartOffset { buffer: file, offset_from_start: 0 }, 0)))
    }

    /// Whether the file has this part.
    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// The table as a `T`.
    pub fn read<T: TableRead<'a> + Default>(self) -> Result<T, ErrorKind> {
        self.0.map_or_else(|| Ok(T::default()), |(buffer, at)| T::from_buffer(buffer, at))
    }

    /// Whether the table has a field in `slot`.
    pub fn has(self, slot: usize) -> Result<bool, ErrorKind> {
        let Some((buffer, at)) = self.0 else { return Ok(false) };
        Ok(field::<u8>(Table::from_buffer(buffer, at)?, slot)?.is_some())
    }
}

/// The error for a file that is not a whole flatbuffer.
pub fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("the TFLite file is damaged: {reason}")).remedy("copy or convert it again")
}

/// The table at a position that the file gives; `what` names it in an error.
pub fn entry<'a, T>(list: Tables<'a, T>, position: impl Into<i64>, what: &str) -> Result<T, Error>
where
    T: VectorReadInner<'a, Error = ErrorKind>,
{
    let position = position.into();
    let found = usize::try_from(position).ok().and_then(|position| list.get(position));
    found.ok_or_else(|| damaged(format!("there is no {what} {position}")))?.map_err(damaged)
}

fn field<'a, T: TableRead<'a>>(table: Table<'a>, slot: usize) -> Result<Option<T>, ErrorKind> {
    table.access(slot, "", "").map_err(|error| error.error_kind)
}

/// The options of an op: one member of the `BuiltinOptions` union.
pub trait OpOptions<'a>: TableRead<'a> + Default {
    /// The union's tags that this table stands for.
    const TAGS: &'static [u8];
    /// The number of fields that we know.
    const FIELDS: usize;
}

/// Declares tables. A field that the file leaves out has the value after `=`. Numbers in
/// brackets make the table the [options](OpOptions) with those tags.
macro_rules! tables {
    ($($(#[$meta:meta])* $name:ident $(<$life:lifetime>)? $([$($tag:literal),+])? {
        $($field:ident: $type:ty = $default:expr,)+
    })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy)]
        pub struct $name $(<$life>)? {
            $(pub $field: $type,)+
        }

        impl $(<$life>)? Default for $name $(<$life>)? {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl<'a> TableRead<'a> for $name $(<$life>)? {
            fn from_buffer(buffer: SliceWithStartOffset<'a>, at: usize) -> Result<Self, ErrorKind> {
                let (table, mut slots) = (Table::from_buffer(buffer, at)?, 0..);
                let mut slot = || slots.next().expect("endless");
                Ok(Self { $($field: field(table, slot())?.unwrap_or($default),)+ })
            }
        }

        impl<'a> OpOptions<'a> for $name $(<$life>)? {
            const TAGS: &'static [u8] = &[$($($tag),+)?];
            const FIELDS: usize = [$(stringify!($field)),+].len();
        }
    )+};
}

macro_rules! listed {
    ($($name:ident),+) => {$(
        impl<'a> VectorReadInner<'a> for $name<'a> {
            type Error = ErrorKind;
            const STRIDE: usize = 4;

            // The trait lets this skip the check of bounds. It does not.
            unsafe fn from_buffer(
                buffer: SliceWithStartOffset<'a>,
                at: usize,
            ) -> Result<Self, ErrorKind> {
                TableRead::from_buffer(buffer, at)
            }
        }
    )+};
}

listed!(OperatorCode, Subgraph, Tensor, Operator, Buffer);

tables! {
    Model<'a> {
        version: u32 = 0,
        operator_codes: Tables<'a, OperatorCode<'a>> = Vector::new_empty(),
        subgraphs: Tables<'a, Subgraph<'a>> = Vector::new_empty(),
        _description: Text<'a> = &[],
        buffers: Tables<'a, Buffer<'a>> = Vector::new_empty(),
    }
    /// The op is the greater of the two numbers.
    OperatorCode<'a> {
        short_builtin: i8 = 0,
        custom: Text<'a> = &[],
        _version: i32 = 1,
        builtin: i32 = 0,
    }
    Subgraph<'a> {
        tensors: Tables<'a, Tensor<'a>> = Vector::new_empty(),
        inputs: Ints<'a> = Vector::new_empty(),
        outputs: Ints<'a> = Vector::new_empty(),
        operators: Tables<'a, Operator<'a>> = Vector::new_empty(),
    }
    Tensor<'a> {
        shape: Ints<'a> = Vector::new_empty(),
        element: i8 = 0,
        buffer: u32 = 0,
        name: Text<'a> = &[],
        quantization: Quantization<'a> = Quantization::default(),
        is_variable: bool = false,
        sparsity: Part<'a> = Part(None),
        shape_signature: Ints<'a> = Vector::new_empty(),
        _has_rank: bool = false,
        _variants: Part<'a> = Part(None),
        external_buffer: u32 = 0,
    }
    Quantization<'a> {
        _min: Part<'a> = Part(None),
        _max: Part<'a> = Part(None),
        scales: Vector<'a, f32> = Vector::new_empty(),
        zero_points: Vector<'a, i64> = Vector::new_empty(),
        details_tag: u8 = 0,
        _details: Part<'a> = Part(None),
        axis: i32 = 0,
    }
    Operator<'a> {
        code: u32 = 0,
        inputs: Ints<'a> = Vector::new_empty(),
        outputs: Ints<'a> = Vector::new_empty(),
        options_tag: u8 = 0,
        options: Part<'a> = Part(None),
    }
    /// With an offset above 1, the data is at that place in the file, after the flatbuffer.
    Buffer<'a> {
        data: &'a [u8] = &[],
        offset: u64 = 0,
        size: u64 = 0,
    }

    ConvOptions [1] {
        padding: i8 = 0,
        stride_w: i32 = 0,
        stride_h: i32 = 0,
        activation: i8 = 0,
        dilation_w: i32 = 1,
        dilation_h: i32 = 1,
        bias_type: i8 = 0,
    }
    DepthwiseOptions [2] {
        padding: i8 = 0,
        stride_w: i32 = 0,
        stride_h: i32 = 0,
        _implied_depth_multiplier: i32 = 0,
        activation: i8 = 0,
        dilation_w: i32 = 1,
        dilation_h: i32 = 1,
    }
    PoolOptions [5] {
        padding: i8 = 0,
        stride_w: i32 = 0,
        stride_h: i32 = 0,
        width: i32 = 0,
        height: i32 = 0,
        activation: i8 = 0,
    }
    SvdfOptions [6] {
        rank: i32 = 0,
        activation: i8 = 0,
        _quantizes_asymmetrically: bool = false,
    }
    DenseOptions [8] {
        activation: i8 = 0,
        weights_format: i8 = 0,
        keep_dims: bool = false,
        _quantizes_asymmetrically: bool = false,
        bias_type: i8 = 0,
    }
    SoftmaxOptions [9] {
        beta: f32 = 0.0,
    }
    ConcatOptions [10] {
        axis: i32 = 0,
        activation: i8 = 0,
    }
    ArithmeticOptions [11, 12, 21, 28, 29] {
        activation: i8 = 0,
        _allows_power_of_two_kernel: bool = true,
    }
    BilinearOptions [15] {
        _height: i32 = 0,
        _width: i32 = 0,
        align_corners: bool = false,
        half_pixel_centers: bool = false,
    }
    ReshapeOptions<'a> [17] {
        shape: Ints<'a> = Vector::new_empty(),
    }
    BlockOptions [19, 94] {
        size: i32 = 0,
    }
    GatherOptions [23] {
        axis: i32 = 0,
        batch_dims: i32 = 0,
    }
    ReduceOptions [27] {
        keep_dims: bool = false,
    }
    SqueezeOptions<'a> [30] {
        axes: Ints<'a> = Vector::new_empty(),
    }
    StridedSliceOptions [32] {
        begin_mask: i32 = 0,
        end_mask: i32 = 0,
        ellipsis_mask: i32 = 0,
        new_axis_mask: i32 = 0,
        shrink_mask: i32 = 0,
        end_is_offset: bool = false,
    }
    TransposeConvOptions [49] {
        padding: i8 = 0,
        stride_w: i32 = 0,
        stride_h: i32 = 0,
        activation: i8 = 0,
        _bias_type: i8 = 0,
    }
    PackOptions [59, 64] {
        _implied_count: i32 = 0,
        axis: i32 = 0,
    }
    LstmOptions [71] {
        activation: i8 = 0,
        cell_clip: f32 = 0.0,
        _projection_clip: f32 = 0.0,
        time_major: bool = false,
        _quantizes_asymmetrically: bool = false,
        diagonal_recurrence: bool = false,
    }
    NearestOptions [74] {
        align_corners: bool = false,
        half_pixel_centers: bool = false,
    }
    LeakyReluOptions [75] {
        alpha: f32 = 0.0,
    }
    MirrorPadOptions [77] {
        mode: i8 = 0,
    }
    IfOptions [92] {
        then_subgraph: i32 = 0,
        else_subgraph: i32 = 0,
    }
    WhileOptions [93] {
        condition: i32 = 0,
        body: i32 = 0,
    }
    BatchMatmulOptions [101] {
        transpose_lhs: bool = false,
        transpose_rhs: bool = false,
        _quantizes_asymmetrically: bool = false,
    }
    CumsumOptions [102] {
        exclusive: bool = false,
        reverse: bool = false,
    }
    CallOnceOptions [103] {
        subgraph: i32 = 0,
    }
    VariableOptions<'a> [111] {
        container: Text<'a> = &[],
        name: Text<'a> = &[],
    }
}
