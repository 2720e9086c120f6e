//! The critical-difference diagram of Demšar (2006).

use std::collections::HashMap;

use crate::svg::{Anchor, Canvas, Font, INK, MUTED, Pen, round_step};
use crate::wording::p_value;
use crate::{Comparison, PostHoc};

const BAR_COLOUR: &str = "#0072b2";
const THIN: Pen = Pen::solid(INK, 1.0);
const NAME: Font = Font::new(13.0, Anchor::End);
/// With a name wider than this, all go on the left: two such columns would not fit on a page.
const LONG_NAME: f64 = 260.0;
const BAR_SPACING: f64 = 9.0;
const ROW_SPACING: f64 = 19.0;
/// How far the lines to the names reach beyond the axis; the mean ranks are written on this part.
const OVERHANG: f64 = 46.0;

/// The rank axis, which lies along y = 0 with rank 1 at x = 0.
#[derive(Clone, Copy)]
struct Axis {
    methods: usize,
    length: f64,
}

impl Comparison {
    /// The critical-difference diagram, as an SVG document. Methods hang from an axis of mean
    /// rank, and bars join the [`groups`](Self::groups) that the tests cannot tell apart.
    pub fn diagram(&self) -> String {
        let methods = self.mean_ranks().len();
        let axis = Axis { methods, length: (methods as f64 * 28.0).clamp(380.0, 680.0) };
        let mut canvas = Canvas::default();
        axis.draw(&mut canvas);
        self.draw_ruler(&mut canvas, axis);
        self.draw_methods(&mut canvas, axis);
        let skips = self.draw_bars(&mut canvas, axis);

        let font = Font { colour: MUTED, ..Font::new(12.0, Anchor::Middle) };
        let top = canvas.bottom() + 20.0;
        for (row, line) in self.caption(skips).iter().enumerate() {
            canvas.text((axis.length / 2.0, top + 17.0 * row as f64), line, font);
        }
        canvas.finish("Critical-difference diagram")
    }

    fn draw_ruler(&self, canvas: &mut Canvas, axis: Axis) {
        if !matches!(self.post_hoc(), PostHoc::Nemenyi | PostHoc::BonferroniDunn) {
            return;
        }
        let (difference, y) = (self.critical_difference(), -38.0);
        let mut label = format!("CD = {difference:.2}");
        let end = axis.x(1.0 + difference).min(axis.length);
        canvas.line(&[(0.0, y), (end, y)], Pen::solid(INK, 1.5));
        canvas.line(&[(0.0, y - 4.0), (0.0, y + 4.0)], THIN);
        if end < axis.length {
            canvas.line(&[(end, y - 4.0), (end, y + 4.0)], THIN);
        } else {
            canvas.line(&[(end - 6.0, y - 4.0), (end, y), (end - 6.0, y + 4.0)], THIN);
            label += ", longer than the axis";
        }
        canvas.text((end / 2.0, y - 13.0), &label, Font::new(12.0, Anchor::Middle));
    }

    /// The better half is named on the left and the rest on the right, so that no lines cross.
    fn draw_methods(&self, canvas: &mut Canvas, axis: Axis) {
        let top = bar_y(self.groups().len()) + 14.0;
        let is_long = |(name, _): &(String, f64)| NAME.width(name) > LONG_NAME;
        let all_left = self.mean_ranks().iter().any(is_long);
        for (place, (name, rank)) in self.mean_ranks().iter().enumerate() {
            let (row, end, outwards, name_anchor, rank_anchor) = if all_left
                || 2 * place < axis.methods
            {
                (place, -OVERHANG, -1.0, Anchor::End, Anchor::Start)
            } else {
                (axis.methods - 1 - place, axis.length + OVERHANG, 1.0, Anchor::Start, Anchor::End)
            };
            let (x, y) = (axis.x(*rank), top + ROW_SPACING * row as f64);
            canvas.line(&[(x, 0.0), (x, y), (end, y)], Pen::solid(MUTED, 0.8));
            let bold = self.control() == Some(name);
            canvas.text(
                (end + 6.0 * outwards, y),
                name,
                Font { bold, anchor: name_anchor, ..NAME },
            );
            let font = Font { colour: MUTED, ..Font::new(10.5, rank_anchor) };
            canvas.text((end - 2.0 * outwards, y - 7.0), &format!("{rank:.2}"), font);
        }
    }

    /// Returns whether any bar has to skip a method that is not in its group.
    fn draw_bars(&self, canvas: &mut Canvas, axis: Axis) -> bool {
        let ranks = self.mean_ranks();
        let places: HashMap<_, _> =
            ranks.iter().zip(0..).map(|(at, place)| (&at.0, place)).collect();
        let mut skips = false;
        for (row, group) in self.groups().iter().enumerate() {
            let point = |place: usize| (axis.x(ranks[place].1), bar_y(row));
            let members: Vec<usize> = group.iter().map(|name| places[name]).collect();
            let runs: Vec<_> = members.chunk_by(|a, b| a + 1 == *b).collect();
            for run in runs.iter().filter(|run| run.len() > 1) {
                let (start, end) = (point(run[0]), point(run[run.len() - 1]));
                canvas.line(&[start, end], Pen::solid(BAR_COLOUR, 3.5));
            }
            for gap in members.windows(2).filter(|pair| pair[0] + 1 < pair[1]) {
                let dotted = Pen { dashes: "1.5 3", ..Pen::solid(BAR_COLOUR, 1.0) };
                canvas.line(&[point(gap[0]), point(gap[1])], dotted);
                skips = true;
            }
            for run in runs {
                canvas.dot(point(run[0]), 3.0, BAR_COLOUR);
                if let [_, .., last] = run {
                    canvas.dot(point(*last), 3.0, BAR_COLOUR);
                }
            }
        }
        skips
    }

    fn caption(&self, skips: bool) -> Vec<String> {
        let (test, alpha) = (self.post_hoc(), self.alpha());
        let (datasets, p) = (self.datasets(), p_value(self.friedman().p));
        let against = match self.control() {
            Some(_) if test != PostHoc::Nemenyi => "from the control (bold)",
            _ => "apart",
        };
        let mut lines = vec![
            format!("Mean rank on {datasets} data sets (1 is best). Friedman's test: {p}."),
            if self.too_few_datasets() {
                let also = if self.friedman().p > alpha { "Not significant. " } else { "" };
                format!("{also}Too few data sets to show any difference at α = {alpha}.")
            } else if self.stopped_by_friedman() {
                format!("That is not significant at α = {alpha}, so no difference is shown.")
            } else if self.groups().is_empty() {
                format!("At α = {alpha}, {test} tells every method {against}.")
            } else {
                format!("A bar joins methods that {test} cannot tell {against} at α = {alpha}.")
            },
        ];
        if skips {
            lines.push("Where a bar is dotted, it skips methods that are not in its group.".into());
        }
        lines
    }
}

impl Axis {
    fn x(self, rank: f64) -> f64 {
        (rank - 1.0) / (self.methods - 1) as f64 * self.length
    }

    fn draw(self, canvas: &mut Canvas) {
        let font = Font::new(12.0, Anchor::Middle);
        let room = font.width(&self.methods.to_string()) + 5.0;
        let step = round_step(room / self.x(2.0)).max(1.0) as usize;
        canvas.line(&[(0.0, 0.0), (self.length, 0.0)], THIN);
        for rank in 1..=self.methods {
            let x = self.x(rank as f64);
            let labelled = rank == 1 || (rank % step == 0 && x >= room);
            if labelled {
                canvas.text((x, -17.0), &rank.to_string(), font);
            }
            if labelled || step <= 5 {
                canvas.line(&[(x, if labelled { -7.0 } else { -4.0 }), (x, 0.0)], THIN);
            }
        }
    }
}

fn bar_y(row: usize) -> f64 {
    12.0 + BAR_SPACING * row as f64
}
