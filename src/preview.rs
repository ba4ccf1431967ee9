//! Arrays, shapes and numbers as people read them.

use manymat::Array;

/// How many rows, and how many columns, are shown at each end.
const EDGE: usize = 3;

/// A number in a preview.
pub trait Entry: Copy {
    fn show(self) -> String;
}

impl Entry for f64 {
    /// About five significant digits.
    fn show(self) -> String {
        match self.abs() {
            0.0 => "0".into(),
            size @ 1e-3..1e5 => format!("{self:.*}", (4.0 - size.log10().floor()) as usize),
            _ => format!("{self:.4e}"),
        }
    }
}

impl Entry for f32 {
    fn show(self) -> String {
        f64::from(self).show()
    }
}

macro_rules! integer_entries {
    ($($type:ty),*) => {$(
        impl Entry for $type {
            fn show(self) -> String {
                self.to_string()
            }
        }
    )*};
}

integer_entries!(i32, u32, i64);

/// A heading, and the corners of the array's first matrix.
pub fn preview<T: Entry>(name: &str, array: &Array<T>) -> String {
    let shape = array.shape();
    let mut text = format!("{name} {}", tuple(shape));
    if array.data().is_empty() {
        return text + ": empty";
    }
    let (rows, cols) = match *shape {
        [] => (1, 1),
        [cols] => (1, cols),
        [.., rows, cols] => (rows, cols),
    };
    text += if rows * cols < array.data().len() { ", the first matrix:" } else { ":" };
    let cell = |row: Option<usize>, column: Option<usize>| {
        row.zip(column).map_or("…".into(), |(i, j)| array.data()[i * cols + j].show())
    };
    let cells: Vec<Vec<String>> =
        ends(rows).map(|row| ends(cols).map(|column| cell(row, column)).collect()).collect();
    for row in &cells {
        text.push('\n');
        for (j, cell) in row.iter().enumerate() {
            let width = cells.iter().map(|row| row[j].chars().count()).max().unwrap_or(0);
            text += &format!("  {cell:>width$}");
        }
    }
    text
}

/// The indices to show, with `None` where some are left out.
fn ends(len: usize) -> impl Iterator<Item = Option<usize>> {
    let cut = len > 2 * EDGE + 2;
    let (head, tail) = if cut { (0..EDGE, len - EDGE..len) } else { (0..len, 0..0) };
    head.map(Some).chain(cut.then_some(None)).chain(tail.map(Some))
}

/// A shape as numpy prints it.
pub fn tuple(shape: &[usize]) -> String {
    let lengths: Vec<String> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}

/// The indices of element `at` of an array in C order.
pub fn position(shape: &[usize], at: usize) -> Vec<usize> {
    let stride = |dim: usize| shape[dim + 1..].iter().product::<usize>();
    (0..shape.len()).map(|dim| at / stride(dim) % shape[dim]).collect()
}

/// A count with its noun.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
