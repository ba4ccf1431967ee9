//! Reads `.npy`.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::{AnyArray, Contents, Format, check_empty_shape, numbers};
use crate::data::array::{element_count, tuple};
use crate::error::{ensure, error};
use crate::memory::zeroed;
use crate::{Array, Complex, Element, Result, View};

const MAGIC: &[u8] = b"\x93NUMPY";

/// The longest header that `numpy.load` takes.
const HEADER_LIMIT: usize = 10_000;

/// No header that is read ends later in its file.
pub const HEAD: usize = HEADER_LIMIT + 12;

/// A file that ends within the magic string counts, so that it is reported as truncated.
pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes)
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let header = Header::new(bytes, bytes.len() as u64)?;
    header.decode(&bytes[header.len..], &header.shape)
}

/// What a file says of its array.
#[derive(Debug)]
pub struct Header {
    /// Its own bytes.
    pub len: usize,
    pub shape: Vec<usize>,
    pub order: Order,
    /// The bytes of one element.
    pub size: usize,
    dtype: TypeStr,
}

impl Header {
    /// From at least the first [`HEAD`] bytes of a file of `file_len`, which must fit the header.
    pub fn new(head: &[u8], file_len: u64) -> Result<Self> {
        let (header, len) = parse(head)?;
        let DType::Plain(dtype) = header.dtype() else {
            return Err(error!(Input, "structured arrays are not supported"));
        };
        let size = number_size(&dtype)?;
        let shape: Vec<usize> = header.shape().iter().map(|&len| len as usize).collect();
        check_empty_shape(&shape)?;
        let needed = (element_count(&shape)? * size) as u64;
        let found = file_len.saturating_sub(len as u64);
        ensure!(
            found >= needed,
            Input,
            "the file is truncated, or its header is wrong: the shape {} needs {needed} bytes of \
             data, but there are {found}",
            tuple(&shape)
        );
        ensure!(
            found == needed,
            Input,
            "{} bytes follow the array of shape {}: a .npy file holds one array",
            found - needed,
            tuple(&shape)
        );
        Ok(Self { len, shape, order: header.order(), size, dtype })
    }

    /// Some of the file's elements, as an array of this shape.
    pub fn decode(&self, data: &[u8], shape: &[usize]) -> Result<Contents> {
        let big_endian = self.dtype.endianness() == Endianness::Big;
        let mut body = Body { data, shape, order: self.order, big_endian, rounded: 0 };
        let array = body.array(self.dtype.type_char(), self.size)?;
        Ok(Contents { array, format: Format::Npy, rounded: body.rounded })
    }
}

/// The header, and its length.
fn parse(bytes: &[u8]) -> Result<(NpyHeader, usize)> {
    let truncated = || error!(Input, "the file is truncated: it ends within its header");
    let (start, len) = match *bytes.get(MAGIC.len()..).unwrap_or_default() {
        [1, 0, a, b, ..] => (10, u16::from_le_bytes([a, b]) as usize),
        [2 | 3, 0, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        [major, minor, _, _, _, _, ..] => {
            Err(error!(Input, ".npy version {major}.{minor} is unknown: 1.0 to 3.0 are read"))?
        }
        _ => Err(truncated())?,
    };
    ensure!(len <= HEADER_LIMIT, Input, "the header claims {len} bytes, over {HEADER_LIMIT}");
    let header = bytes.get(..start + len).ok_or_else(truncated)?;
    screen(&header[start..])?;
    // Under Python 2 numpy wrote lengths such as 3L.
    let text = header[start..].iter().map(|&byte| if byte == b'L' { b' ' } else { byte });
    let header: Vec<u8> = header[..start].iter().copied().chain(text).collect();
    let header = NpyHeader::from_reader(&header[..]).map_err(|why| {
        let why = why.to_string();
        error!(Input, "the header is damaged: {:.120}", why.lines().next().unwrap_or_default())
    })?;
    Ok((header, start + len))
}

/// Refuses what npyz cannot be given: it takes exponential time over nested brackets, and
/// multiplies lengths unchecked.
fn screen(header: &[u8]) -> Result<()> {
    ensure!(
        !header.contains(&b'['),
        Input,
        "the array is structured, or holds dates: save plain numbers, one field at a time"
    );
    let brackets = header.iter().filter(|byte| b"({".contains(byte)).count();
    ensure!(brackets <= 2, Input, "the header is damaged: it has too many brackets");
    let text = String::from_utf8_lossy(header);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut lengths = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let span = lengths.try_fold(16_usize, |span, word| {
        span.checked_mul(word.trim_end_matches('L').parse::<usize>().ok()?.max(1))
    });
    ensure!(span.is_some(), Input, "the header claims a shape that is too large to address");
    Ok(())
}

/// The bytes of one element, if it is a number.
fn number_size(dtype: &TypeStr) -> Result<usize> {
    let what = match dtype.type_char() {
        TypeChar::Complex if dtype.size_field() > 16 => {
            return Err(error!(
                Input,
                "complex long doubles are not read: save them as complex128"
            ));
        }
        TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float | TypeChar::Complex => {
            return Ok(dtype.size_field() as usize);
        }
        TypeChar::Object => "Python objects",
        TypeChar::ByteStr | TypeChar::UnicodeStr => "strings",
        TypeChar::DateTime | TypeChar::TimeDelta => "dates or times",
        _ => "raw bytes",
    };
    Err(error!(Input, "the array holds {what} (dtype {dtype}), and only numbers are read"))
}

/// The elements as the file stores them.
struct Body<'a> {
    data: &'a [u8],
    shape: &'a [usize],
    order: Order,
    big_endian: bool,
    rounded: usize,
}

impl Body<'_> {
    fn array(&mut self, kind: TypeChar, size: usize) -> Result<AnyArray> {
        use AnyArray::{C64, C128, F32, F64, I32, U32};
        use TypeChar::{Bool, Float, Int, Uint};
        Ok(match (kind, size) {
            (Float, 2) => F32(self.exact(|bytes| half::f16::from_le_bytes(bytes).to_f32())?),
            (Float, 4) => F32(self.exact(f32::from_le_bytes)?),
            (Float, 8) => F64(self.exact(f64::from_le_bytes)?),
            (Float, 16) => F64(self.long_doubles()?),
            (TypeChar::Complex, 8) => C64(self.pairs::<_, 4, 8>(f32::from_le_bytes)?),
            (TypeChar::Complex, 16) => C128(self.pairs::<_, 8, 16>(f64::from_le_bytes)?),
            (Bool, 1) => F64(self.exact(|[byte]| f64::from(byte != 0))?),
            (Int, 1) => F64(self.integers(i8::from_le_bytes)?),
            (Int, 2) => F64(self.integers(i16::from_le_bytes)?),
            (Int, 4) => I32(self.exact(i32::from_le_bytes)?),
            (Int, 8) => F64(self.integers(i64::from_le_bytes)?),
            (Uint, 1) => F64(self.integers(u8::from_le_bytes)?),
            (Uint, 2) => F64(self.integers(u16::from_le_bytes)?),
            (Uint, 4) => U32(self.exact(u32::from_le_bytes)?),
            (Uint, 8) => F64(self.integers(u64::from_le_bytes)?),
            _ => Err(error!(Input, "the dtype {kind}{size} is not supported"))?,
        })
    }

    fn exact<T: Element, const N: usize>(
        &mut self,
        from_le: impl Fn([u8; N]) -> T,
    ) -> Result<Array<T>> {
        self.decode(|bytes| Ok((from_le(bytes), true)))
    }

    /// Reversing an element's bytes has also exchanged its parts.
    fn pairs<T, const PART: usize, const N: usize>(
        &mut self,
        from_le: impl Fn([u8; PART]) -> T,
    ) -> Result<Array<Complex<T>>>
    where
        Complex<T>: Element,
    {
        let re = usize::from(self.big_endian);
        self.exact(|bytes: [u8; N]| {
            let (parts, _) = bytes.as_chunks();
            Complex::new(from_le(parts[re]), from_le(parts[1 - re]))
        })
    }

    fn integers<I: Into<i128>, const N: usize>(
        &mut self,
        from_le: impl Fn([u8; N]) -> I,
    ) -> Result<Array<f64>> {
        self.decode(|bytes| Ok(numbers::integer(from_le(bytes).into())))
    }

    /// The file does not say which machine's long double it holds, so only the bits can tell.
    fn long_doubles(&mut self) -> Result<Array<f64>> {
        let foreign = || {
            error!(Input, "these long doubles do not look like x86's: save the array as float64")
        };
        let array = self.decode(|bytes| {
            let (value, exact) =
                numbers::long_double(u128::from_le_bytes(bytes)).ok_or_else(foreign)?;
            ensure!(exact || value.is_finite(), Input, "a long double is too large for f64");
            Ok((value, exact))
        })?;
        // Short numbers in quadruple precision look like x86's zero with padding.
        let top = if self.big_endian { 0 } else { 15 };
        let in_f64_range = |exponent: &u8| (0x3c..0x44).contains(&(exponent & 0x7f));
        let quadruple = array.data().iter().all(|&x| x == 0.0)
            && self.data.iter().skip(top).step_by(16).any(in_f64_range);
        if quadruple { Err(foreign()) } else { Ok(array) }
    }

    /// Converts each element's little-endian bytes, and puts the results in C order.
    fn decode<T: Element, const N: usize>(
        &mut self,
        convert: impl Fn([u8; N]) -> Result<(T, bool)>,
    ) -> Result<Array<T>> {
        let (stored, _) = self.data.as_chunks::<N>();
        let mut values = zeroed::<T>(stored.len())?;
        for (value, mut bytes) in values.iter_mut().zip(stored.iter().copied()) {
            if self.big_endian {
                bytes.reverse();
            }
            let (nearest, exact) = convert(bytes)?;
            *value = nearest;
            self.rounded += usize::from(!exact);
        }
        let shape = self.shape;
        if self.order == Order::C {
            return Array::new(shape, values);
        }
        let strides = (0..shape.len()).map(|dim| shape[..dim].iter().product::<usize>() as isize);
        View::strided(shape, strides.collect::<Vec<_>>(), 0, &values)?.to_array()
    }
}
