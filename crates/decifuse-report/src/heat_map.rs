//! A square matrix drawn in shades of one hue, which any colour vision can order.

use std::cmp::Reverse;

use decifuse_stats::svg::{Anchor, Canvas, Font, INK, MUTED, Pen};

use crate::Confusion;

const LABEL: Font = Font::new(11.0, Anchor::End);
/// Beyond this width, columns show their row's number in place of its label.
const WIDEST_TURNED_LABEL: f64 = 130.0;
/// Beyond this many rows, cells are too small for their numbers.
const MOST_WITH_TEXT: usize = 30;
const MOST_CLASSES: usize = 30;

pub(crate) struct HeatMap<'a> {
    pub title: String,
    /// The names of the rows, and so of the columns.
    pub labels: Vec<&'a str>,
    /// What the rows and the columns are.
    pub axes: Option<[&'static str; 2]>,
    /// What is written in each cell, row by row.
    pub texts: Vec<String>,
    /// What shades each cell.
    pub percentages: Vec<f64>,
    /// The percentage that gets the darkest shade.
    pub darkest: f64,
}

impl<'a> HeatMap<'a> {
    /// A confusion matrix, shaded by the share of each true class.
    pub fn of_confusion(mut title: String, names: &'a [String], cells: &[Confusion]) -> Self {
        let classes = names.len();
        let (mut totals, mut errors) = (vec![0.0; classes], vec![0_usize; classes]);
        for cell in cells {
            totals[cell.actual] += cell.rows as f64;
            for class in
                [cell.actual, cell.predicted].into_iter().filter(|_| cell.actual != cell.predicted)
            {
                errors[class] = errors[class].saturating_add(cell.rows);
            }
        }
        let mut shown: Vec<_> = (0..classes).collect();
        shown.sort_by_key(|&class| Reverse(errors[class]));
        shown.truncate(MOST_CLASSES);
        shown.sort_unstable();

        let side = shown.len();
        let (mut texts, mut percentages) =
            (vec![String::new(); side * side], vec![0.0; side * side]);
        for cell in cells {
            if let (Ok(row), Ok(column)) =
                (shown.binary_search(&cell.actual), shown.binary_search(&cell.predicted))
            {
                texts[row * side + column] = cell.rows.to_string();
                percentages[row * side + column] = 100.0 * cell.rows as f64 / totals[cell.actual];
            }
        }
        if side < classes {
            title += &format!(": the {side} most confused of {classes} classes");
        }
        let labels = shown.iter().map(|&class| names[class].as_str()).collect();
        let axes = Some(["True class", "Decision"]);
        Self { title, labels, axes, texts, percentages, darkest: 100.0 }
    }

    pub fn svg(&self) -> String {
        let mut canvas = Canvas::default();
        let cell = self.draw_cells(&mut canvas);
        let side = cell * self.labels.len() as f64;
        self.draw_labels(&mut canvas, cell);
        self.draw_scale(&mut canvas, side);
        let font = Font { bold: true, ..Font::new(13.0, Anchor::Middle) };
        canvas.text_above((side / 2.0, -16.0), &self.title, font, (side + 80.0).max(260.0));
        canvas.finish(&self.title)
    }

    /// Returns the size of a cell.
    fn draw_cells(&self, canvas: &mut Canvas) -> f64 {
        let rows = self.labels.len();
        let font = Font::new(if rows <= 6 { 12.0 } else { 9.5 }, Anchor::Middle);
        let texts = if rows <= MOST_WITH_TEXT { &self.texts[..] } else { &[] };
        let least = (120.0 / rows as f64).max(if texts.is_empty() { 13.0 } else { 20.0 });
        let cell = texts.iter().fold(least, |cell, text| cell.max(font.width(text) + 5.0)).ceil();
        for (index, percentage) in self.percentages.iter().enumerate() {
            let (x, y) = (cell * (index % rows) as f64, cell * (index / rows) as f64);
            let depth = percentage / self.darkest;
            canvas.rectangle((x, y), (cell - 1.0, cell - 1.0), &shade(depth));
            if let Some(text) = texts.get(index).filter(|text| !text.is_empty()) {
                let colour = if depth > 0.62 { "#fff" } else { INK };
                canvas.text(
                    (x + cell / 2.0 - 0.5, y + cell / 2.0 - 0.5),
                    text,
                    Font { colour, ..font },
                );
            }
        }
        cell
    }

    fn draw_labels(&self, canvas: &mut Canvas, cell: f64) {
        let side = cell * self.labels.len() as f64;
        let widest =
            |labels: &[String]| labels.iter().fold(0.0, |most, label| LABEL.width(label).max(most));
        let mut rows: Vec<String> = self.labels.iter().map(|&label| label.into()).collect();
        let mut columns = rows.clone();
        if widest(&rows) > WIDEST_TURNED_LABEL {
            columns = (1..=rows.len()).map(|number| number.to_string()).collect();
            rows = rows
                .iter()
                .zip(&columns)
                .map(|(label, number)| format!("{label} ({number})"))
                .collect();
        }
        let turned = widest(&columns) > cell - 3.0;
        for (index, (row, column)) in rows.iter().zip(&columns).enumerate() {
            let middle = cell * (index as f64 + 0.5);
            canvas.text((-6.0, middle), row, LABEL);
            if turned {
                canvas.text((middle, side + 5.0), column, Font { turned, ..LABEL });
            } else {
                canvas.text(
                    (middle, side + 10.0),
                    column,
                    Font { anchor: Anchor::Middle, ..LABEL },
                );
            }
        }
        if let Some([down, across]) = self.axes {
            let font = Font { colour: MUTED, ..Font::new(12.0, Anchor::Middle) };
            canvas.text((side / 2.0, canvas.bottom() + 12.0), across, font);
            canvas.text((-20.0 - widest(&rows), side / 2.0), down, Font { turned: true, ..font });
        }
    }

    fn draw_scale(&self, canvas: &mut Canvas, side: f64) {
        const STEPS: u32 = 20;
        const STEP_HEIGHT: f64 = 5.0;
        let (x, height) = (side + 12.0, STEP_HEIGHT * f64::from(STEPS));
        for step in (0..STEPS).map(f64::from) {
            // Each step runs to the foot of the scale, so that no seam shows between two.
            let (y, depth) = (STEP_HEIGHT * step, 1.0 - step / f64::from(STEPS - 1));
            canvas.rectangle((x, y), (9.0, height - y), &shade(depth));
        }
        for (y, percentage) in [(0.5, self.darkest), (height - 0.5, 0.0)] {
            canvas.line(&[(x, y), (x + 12.0, y)], Pen::solid(MUTED, 1.0));
            let font = Font { colour: MUTED, ..Font::new(10.0, Anchor::Start) };
            canvas.text((x + 15.0, y), &format!("{percentage}%"), font);
        }
    }
}

/// From nearly white at depth 0, through sky blue, to navy at 1.
fn shade(depth: f64) -> String {
    const STOPS: [[f64; 3]; 3] = [[244.0, 248.0, 252.0], [107.0, 174.0, 214.0], [8.0, 58.0, 122.0]];
    let position = if depth > 0.0 { 2.0 * depth.min(1.0) } else { 0.0 };
    let from = usize::from(position > 1.0);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let (start, end) = (STOPS[from][channel], STOPS[from + 1][channel]);
        (start + (end - start) * (position - from as f64)) as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
