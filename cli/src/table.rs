//! Tables of numbers in text: CSV, or columns between tabs, semicolons or spaces.

use manymat::{AnyArray, Array, Complex};

/// How to read them. The doc comments are their `--help`.
#[derive(clap::Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// Read each row of a table as one matrix of this shape, such as 3x3, in C order; repeat it for tables of other
    /// widths [default: a table is one matrix]
    #[arg(long, value_name = "MxN", value_parser = matrix_shape)]
    pub shape: Vec<[usize; 2]>,
    /// The numbers begin after so many lines [default: after the lines that have no number]
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// Numbers are written as 1,5, between semicolons, tabs or spaces
    #[arg(long)]
    decimal_comma: bool,
}

fn matrix_shape(text: &str) -> Result<[usize; 2], &'static str> {
    let sides = text
        .trim_matches(['(', ')'])
        .split(['x', 'X', '×', ','])
        .map(|side| side.trim().parse().ok());
    let sides =
        sides.collect::<Option<Vec<usize>>>().and_then(|sides| <[usize; 2]>::try_from(sides).ok());
    sides
        .filter(|[m, n]| m.checked_mul(*n).is_some_and(|len| len > 0))
        .ok_or("expected rows and columns, such as 3x3")
}

/// What spreadsheets write in place of a number. These begin no comment and no header.
const FAILED_CELLS: [&str; 8] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!"];

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(['#', '%']) && !FAILED_CELLS.iter().any(|cell| line.starts_with(cell))
}

/// A line's number, and its cells.
type Row = (usize, Vec<String>);

impl TableOptions {
    /// An array of two dimensions, or what is wrong with the table.
    pub fn read(&self, bytes: &[u8]) -> Result<AnyArray, String> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        if text.contains('\0') {
            return Err("this is no .npy, .npz or Matrix Market file, and no table in UTF-8".into());
        }
        let mut rows = self.rows(&text)?;
        let first = match self.skip_rows {
            Some(lines) => rows.partition_point(|(line, _)| *line <= lines),
            None => self.header_len(&rows)?,
        };
        // pandas and R leave the heading of their column of row names empty.
        let has_row_names = rows[..first].last().is_some_and(|(_, names)| {
            names.len() > 1
                && names[0].is_empty()
                && rows.get(first).is_some_and(|row| row.1.len() == names.len())
        });
        rows.drain(..first);
        let (first_line, width) = rows
            .first()
            .map(|(line, cells)| (*line, cells.len()))
            .ok_or("the table has no numbers")?;
        let mut entries = Vec::new();
        for (line, cells) in &rows {
            if cells.len() != width {
                return Err(format!(
                    "line {line} has {} entries, but line {first_line} has {width}",
                    cells.len()
                ));
            }
            for (column, cell) in (1..).zip(cells).skip(has_row_names.into()) {
                entries.push(self.number(cell).ok_or_else(|| {
                    format!(
                        "line {line}, column {column}: {}",
                        self.fault(cell, *line == first_line)
                    )
                })?);
            }
        }
        let array = Array::new([rows.len(), width - usize::from(has_row_names)], entries)
            .expect("the rows are alike");
        let is_complex = rows
            .iter()
            .flat_map(|row| &row.1[has_row_names.into()..])
            .any(|cell| cell.trim_end_matches(')').ends_with(['i', 'j']));
        Ok(if is_complex { array.into() } else { array.map(|entry| entry.re).into() })
    }

    /// Those that are neither empty nor comments, without their empty cells at the end.
    fn rows(&self, text: &str) -> Result<Vec<Row>, String> {
        let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
        let lines = Vec::from_iter(lines.filter(|(_, line)| !is_comment(line)));
        // A title may have a comma too, but most lines with a digit are rows. Where those have commas beside another
        // delimiter, the commas are in the numbers.
        let with_digits = Vec::from_iter(
            lines
                .iter()
                .map(|line| line.1)
                .filter(|line| line.contains(|letter: char| letter.is_ascii_digit())),
        );
        let parts_rows = |&own: &u8| {
            let has = |line: &str| {
                line.trim().as_bytes().contains(&own) && !(own == b'\t' && line.contains(",\t"))
            };
            with_digits.last().is_some_and(|last| has(last))
                || 2 * with_digits.iter().filter(|line| has(line)).count() >= with_digits.len()
        };
        let delimiter = [b';', b'\t', b',']
            .into_iter()
            .filter(|&own| own != b',' || !self.decimal_comma)
            .find(parts_rows);
        let mut reader = csv::ReaderBuilder::new();
        reader
            .has_headers(false)
            .delimiter(delimiter.unwrap_or(b' '))
            .trim(csv::Trim::All)
            .buffer_capacity(256);
        let mut rows = Vec::new();
        for (number, line) in lines {
            let record = reader
                .from_reader(line.as_bytes())
                .records()
                .next()
                .transpose()
                .map_err(|why| format!("line {number}: {why}"))?;
            let mut cells =
                Vec::from_iter(record.iter().flatten().flat_map(|cell| match delimiter {
                    Some(own) if own != b'\t' || line.contains('\t') => {
                        vec![cell.trim_matches('"').to_owned()]
                    }
                    _ => cell.split_whitespace().map(String::from).collect(),
                }));
            cells.truncate(
                cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1),
            );
            rows.extend((!cells.is_empty()).then_some((number, cells)));
        }
        Ok(rows)
    }

    /// How many of the first rows are a title or a header.
    fn header_len(&self, rows: &[Row]) -> Result<usize, String> {
        let is_number = |cell: &String| {
            cell.split([' ', ','])
                .all(|part| self.number(part).is_some() || part.parse::<f64>().is_ok())
        };
        let is_text = |cell: &String| {
            !is_number(cell)
                && cell.contains(char::is_alphabetic)
                && !["NA", "N/A", "null"].iter().chain(&FAILED_CELLS).any(|own| own == cell)
        };
        // A title may have numbers among its words, but it begins with a word and is no row of the table's width.
        let width = rows.last().map_or(0, |(_, cells)| cells.len());
        let is_header = |(_, cells): &&Row| {
            cells.iter().any(is_text)
                && (!cells.iter().any(is_number) || is_text(&cells[0]) && cells.len() != width)
        };
        let len = rows.iter().take_while(is_header).count();
        // pandas numbers columns that have no names.
        let [(line, cells), others @ ..] = &rows[len..] else { return Ok(len) };
        let counts = |cells: &[String]| {
            !cells.is_empty() && cells.iter().enumerate().all(|(at, cell)| *cell == at.to_string())
        };
        if cells[0].is_empty() && counts(&cells[1..]) {
            return Ok(len + 1);
        }
        let are_whole =
            others.iter().flat_map(|row| &row.1).all(|cell| cell.parse::<i64>().is_ok());
        let are_fractions =
            others.iter().flat_map(|row| &row.1).all(|cell| cell.parse::<i64>().is_err());
        if len == 0
            && counts(cells)
            && !others.is_empty()
            && (are_fractions
                || !are_whole && cells.len() > 2
                || cells.len() > 1 && others.len() == cells.len())
        {
            return Err(format!(
                "line {line} counts from 0, so it may be a header: add --skip-rows {line} if it is, and --skip-rows 0 if not"
            ));
        }
        Ok(len)
    }

    fn number(&self, cell: &str) -> Option<Complex<f64>> {
        if self.decimal_comma && cell.contains('.') {
            return None;
        }
        let cell = cell.replace('−', "-").replace(',', if self.decimal_comma { "." } else { "," });
        let has_digits = cell.contains(|letter: char| letter.is_ascii_digit());
        let real = cell
            .parse()
            .or_else(|_| cell.replace(['d', 'D'], "e").parse())
            .ok()
            .map(|re| Complex::new(re, 0.0));
        let number: Complex<f64> = real.or_else(|| {
            cell.trim_matches(['(', ')'])
                .parse()
                .ok()
                .filter(|_| has_digits && cell.contains(['i', 'j']))
        })?;
        (number.re.is_finite() && number.im.is_finite() || !has_digits).then_some(number)
    }

    /// Why a cell is no number.
    fn fault(&self, cell: &str, is_in_first_row: bool) -> String {
        let is_numeric =
            cell.chars().all(|letter| letter.is_ascii_digit() || "+-.,eE".contains(letter));
        match () {
            () if cell.is_empty() => "the cell is empty: write nan for a missing value".into(),
            () if cell.parse::<f64>().is_ok_and(f64::is_infinite) => {
                format!("`{cell:.40}` is too large for f64")
            }
            () if is_numeric && cell.contains(',') && !self.decimal_comma => {
                format!(
                    "the comma in `{cell:.40}` may mark decimals or thousands: add --decimal-comma for the first, or save the numbers without it"
                )
            }
            () if is_in_first_row => format!(
                "`{cell:.40}` is not a number: if the line is a header, leave it out with --skip-rows"
            ),
            () => format!("`{cell:.40}` is not a number"),
        }
    }
}
