//! A workbook's cells, one line for each row that has any.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{
    Data, ExcelDateTime, OdsError, Reader, SheetType, SheetVisible, Sheets, XlsError, XlsbError,
    XlsxError, open_workbook_auto_from_rs,
};

use crate::kind::COMPOUND_FILE_SIGNATURE;
use crate::{Extracted, Failure};

/// After more empty cells than this, the next cell is written with its name rather than after a
/// separator for each empty cell.
const MAX_EMPTY_CELLS: u32 = 8;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub fn extract(bytes: &[u8], is_opendocument: bool) -> Result<Extracted, Failure> {
    let mut workbook = open(bytes, is_opendocument)?;
    let mut extracted = Extracted::default();
    for sheet in workbook.sheets_metadata().to_vec() {
        let hidden = if sheet.visible == SheetVisible::Visible { "" } else { " (hidden)" };
        extracted.start_section(&format!("sheet {}{hidden}", sheet.name));
        if sheet.typ == SheetType::WorkSheet && !extracted.is_full() {
            let mut rows = Rows { extracted: &mut extracted, last: None };
            read_sheet(&mut workbook, &sheet.name, &mut rows)?;
            rows.end_line();
        }
    }
    Ok(extracted)
}

/// calamine's own detection hides why a file does not open, so the likely format is tried first.
fn open(bytes: &[u8], is_opendocument: bool) -> Result<Workbook<'_>, calamine::Error> {
    let source = || Cursor::new(bytes);
    if is_opendocument {
        return Ok(Sheets::Ods(Reader::new(source())?));
    }
    if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
        return Ok(Sheets::Xls(Reader::new(source())?));
    }
    Reader::new(source())
        .map(Sheets::Xlsx)
        .or_else(|error| open_workbook_auto_from_rs(source()).map_err(|_| error.into()))
}

/// Streams the cells where calamine can. A grid would need memory for every empty cell too.
fn read_sheet(workbook: &mut Workbook, name: &str, rows: &mut Rows) -> Result<(), calamine::Error> {
    match workbook {
        Sheets::Xlsx(workbook) => {
            let mut cells = workbook.worksheet_cells_reader(name)?;
            while let Some(cell) = cells.next_cell_with_formula()?
                && !rows.extracted.is_full()
            {
                match (cell.value.into(), cell.formula) {
                    // Libraries that generate workbooks often write formulas without their results.
                    (Data::Empty, Some(formula)) => rows.push(cell.pos, &format!("={formula}")),
                    (value, _) => rows.push(cell.pos, &show(&value)),
                }
            }
        }
        Sheets::Xlsb(workbook) => {
            let mut cells = workbook.worksheet_cells_reader(name)?;
            while let Some(cell) = cells.next_cell()?
                && !rows.extracted.is_full()
            {
                rows.push(cell.get_position(), &show(&cell.get_value().clone().into()));
            }
        }
        Sheets::Xls(_) | Sheets::Ods(_) => {
            let grid = workbook.worksheet_range(name)?;
            let (top, left) = grid.start().unwrap_or_default();
            for (row, column, value) in grid.used_cells() {
                rows.push((top + row as u32, left + column as u32), &show(value));
            }
        }
    }
    Ok(())
}

/// Writes lines such as `B3: Fees | 48500`, which begin with the name of their first cell.
struct Rows<'a> {
    extracted: &'a mut Extracted,
    /// The row and column of the last cell written.
    last: Option<(u32, u32)>,
}

impl Rows<'_> {
    fn push(&mut self, (row, column): (u32, u32), value: &str) {
        if value.is_empty() {
            return;
        }
        let in_row = self.last.filter(|last| last.0 == row && last.1 < column);
        if in_row.is_none() {
            self.end_line();
        }
        let text = &mut self.extracted.text;
        match in_row.map(|last| column - last.1 - 1) {
            Some(empty @ ..=MAX_EMPTY_CELLS) => *text += &" |".repeat(empty as usize + 1),
            far => {
                *text += if far.is_some() { " | " } else { "" };
                push_column_name(text, column);
                let _infallible = write!(text, "{}:", u64::from(row) + 1);
            }
        }
        text.push(' ');
        text.extend(value.chars().map(|letter| if letter == '\n' { ' ' } else { letter }));
        self.last = Some((row, column));
    }

    fn end_line(&mut self) {
        if self.last.take().is_some() {
            self.extracted.text.push('\n');
        }
    }
}

fn push_column_name(text: &mut String, column: u32) {
    if column >= 26 {
        push_column_name(text, column / 26 - 1);
    }
    text.push(char::from(b'A' + (column % 26) as u8));
}

fn show(value: &Data) -> String {
    match value {
        // Spreadsheets show 15 digits, so 0.1 + 0.2 appears as 0.3.
        Data::Float(number) if number.fract() != 0.0 => {
            format!("{number:.14e}").parse().unwrap_or(*number).to_string()
        }
        Data::DateTime(moment) => show_moment(moment),
        other => other.to_string(),
    }
}

fn show_moment(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
        _ => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
    }
}

impl From<calamine::Error> for Failure {
    fn from(error: calamine::Error) -> Self {
        use calamine::Error::{Ods, Xls, Xlsb, Xlsx};
        match error {
            Xls(XlsError::Password)
            | Xlsx(XlsxError::Password)
            | Xlsb(XlsbError::Password)
            | Ods(OdsError::Password) => Self::Encrypted,
            other => Self::damaged(other),
        }
    }
}
