//! Named lines in one or more panels.

use decifuse_stats::svg::{Anchor, Canvas, Font, INK, MUTED, Pen, Point, round_step};

/// Okabe and Ito's palette for colour-blind readers, without its faint yellow.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#1a1a1a", "#cc79a7", "#e69f00", "#56b4e9"];
/// Dashes tell lines apart in grey print. With the colours they give 35 distinct pens.
const DASHES: [&str; 5] = ["", "7 3", "2 2", "8 3 2 3", "4 4"];
const GRID: Pen = Pen::solid("#e6e6e6", 1.0);
const TICK: Font = Font { colour: MUTED, ..Font::new(10.5, Anchor::Middle) };
const HEADING: Font = Font { bold: true, ..Font::new(12.5, Anchor::Middle) };
/// A line with no more points than this has each one marked.
const MOST_MARKED: usize = 16;

/// A chart whose panels share their axis labels and one legend. Each panel has its own scales.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineChart {
    /// The figure's name for screen readers and tooltips; a caption is left to the page.
    pub title: String,
    /// What runs across.
    pub x_label: String,
    /// What runs up.
    pub y_label: String,
    /// Whether to give both axes one scale and draw the line y = x.
    pub diagonal: bool,
    /// The plots, in reading order.
    pub panels: Vec<Panel>,
}

/// One plot of a [`LineChart`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panel {
    /// Its heading, which may be empty.
    pub title: String,
    /// Its lines. Lines of the same name look the same in every panel.
    pub series: Vec<Series>,
}

/// One line of a [`Panel`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// Its (x, y) points in order. One that is not finite leaves a gap.
    pub points: Vec<(f64, f64)>,
}

impl LineChart {
    /// The chart as an SVG document.
    pub fn svg(&self) -> String {
        let (columns, size) = match self.panels.len() {
            0 | 1 => (1, (460.0, if self.diagonal { 380.0 } else { 300.0 })),
            2 | 4 => (2, (340.0, 240.0)),
            3 | 5 | 6 | 9 => (3, (280.0, 200.0)),
            _ => (4, (220.0, 160.0)),
        };
        let mut names: Vec<&str> = Vec::new();
        for series in self.panels.iter().flat_map(|panel| &panel.series) {
            if !names.contains(&series.name.as_str()) {
                names.push(&series.name);
            }
        }
        let scales: Vec<_> = self.panels.iter().map(|panel| self.scales(panel, size)).collect();
        let ticks = scales.iter().flat_map(|[_, y]| y.ticks());
        let margin = ticks.fold(0.0, |widest, (_, label)| TICK.width(&label).max(widest)) + 20.0;
        let pitch = size.0 + margin + 30.0;

        let mut canvas = Canvas::default();
        let mut top = draw_legend(&mut canvas, &names, pitch * columns as f64 - margin) + 8.0;
        for (panels, scales) in self.panels.chunks(columns).zip(scales.chunks(columns)) {
            let lines = panels.iter().map(|panel| HEADING.wrap(&panel.title, size.0 + 20.0).len());
            top += 8.0 + HEADING.line_height() * lines.max().unwrap_or(0) as f64;
            for (column, (panel, &[x, y])) in panels.iter().zip(scales).enumerate() {
                let plot = Plot { corner: (pitch * column as f64, top), size, x, y };
                plot.draw_axes(&mut canvas, self.diagonal);
                plot.draw_lines(&mut canvas, panel, &names);
                let (middle, font) =
                    (plot.corner.0 + size.0 / 2.0, Font::new(11.5, Anchor::Middle));
                canvas.text_above((middle, top - 13.0), &panel.title, HEADING, size.0 + 20.0);
                canvas.text((middle, top + size.1 + 29.0), &self.x_label, font);
                if column == 0 {
                    canvas.text(
                        (-margin, top + size.1 / 2.0),
                        &self.y_label,
                        Font { turned: true, ..font },
                    );
                }
            }
            top += size.1 + 50.0;
        }
        canvas.finish(&self.title)
    }

    fn scales(&self, panel: &Panel, size: Point) -> [Scale; 2] {
        let points = || {
            panel.series.iter().flat_map(|series| &series.points).filter(|point| is_finite(point))
        };
        if self.diagonal {
            return [Scale::around(points().flat_map(|&(x, y)| [x, y]), size.1); 2];
        }
        [
            Scale::around(points().map(|point| point.0), size.0 * 0.8),
            Scale::around(points().map(|point| point.1), size.1),
        ]
    }
}

/// Lays the entries out in rows from y = 0, and returns where the last row ends.
fn draw_legend(canvas: &mut Canvas, names: &[&str], width: f64) -> f64 {
    let font = Font::new(12.0, Anchor::Start);
    let (mut x, mut y) = (0.0, 0.0);
    for (index, name) in names.iter().enumerate() {
        let length = 36.0 + font.width(name);
        if x > 0.0 && x + length > width {
            (x, y) = (0.0, y + 18.0);
        }
        canvas.line(&[(x, y), (x + 30.0, y)], pen(index));
        canvas.text((x + 36.0, y), name, font);
        x += length + 18.0;
    }
    y + 9.0
}

/// Where a panel lies on the canvas.
struct Plot {
    corner: Point,
    size: Point,
    x: Scale,
    y: Scale,
}

impl Plot {
    /// The place of the point that lies these shares of the way across and up.
    fn at(&self, across: f64, up: f64) -> Point {
        (self.corner.0 + across * self.size.0, self.corner.1 + (1.0 - up) * self.size.1)
    }

    fn draw_axes(&self, canvas: &mut Canvas, diagonal: bool) {
        let (left, bottom) = self.at(0.0, 0.0);
        for (share, label) in self.x.ticks() {
            canvas.line(&[self.at(share, 0.0), self.at(share, 1.0)], GRID);
            canvas.text((self.at(share, 0.0).0, bottom + 12.0), &label, TICK);
        }
        for (share, label) in self.y.ticks() {
            canvas.line(&[self.at(0.0, share), self.at(1.0, share)], GRID);
            canvas.text(
                (left - 6.0, self.at(0.0, share).1),
                &label,
                Font { anchor: Anchor::End, ..TICK },
            );
        }
        if diagonal {
            canvas.line(&[self.at(0.0, 0.0), self.at(1.0, 1.0)], Pen::solid("#a6a6a6", 1.0));
        }
        canvas.line(&[self.at(0.0, 1.0), (left, bottom), self.at(1.0, 0.0)], Pen::solid(INK, 1.0));
    }

    /// The first series is drawn last, so that it lies on top.
    fn draw_lines(&self, canvas: &mut Canvas, panel: &Panel, names: &[&str]) {
        for series in panel.series.iter().rev() {
            let pen = pen(names.iter().take_while(|&&name| name != series.name).count());
            for run in series.points.split(|point| !is_finite(point)).filter(|run| !run.is_empty())
            {
                let run: Vec<_> =
                    run.iter().map(|&(x, y)| self.at(self.x.share(x), self.y.share(y))).collect();
                canvas.line(&run, pen);
                if series.points.len() <= MOST_MARKED || run.len() == 1 {
                    run.iter().for_each(|&point| canvas.dot(point, 2.0, pen.colour));
                }
            }
        }
    }
}

/// An axis that runs from one round number to another.
#[derive(Clone, Copy)]
struct Scale {
    low: f64,
    step: f64,
    steps: u32,
}

impl Scale {
    fn around(values: impl Iterator<Item = f64>, pixels: f64) -> Self {
        let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = match ends.unwrap_or((0.0, 0.0)) {
            (0.0, 0.0) => (0.0, 1.0),
            (low, high) if high - low <= 1e-9 * high.abs() => {
                (low - low.abs() / 10.0, high + high.abs() / 10.0)
            }
            ends => ends,
        };
        let step = round_step((high - low) / (pixels / 32.0).clamp(5.0, 8.0));
        // The slack keeps an end that is a round number but for rounding from adding a step.
        let (first, last) = ((low / step + 1e-6).floor(), (high / step - 1e-6).ceil());
        Self { low: first * step, step, steps: ((last - first) as u32).clamp(1, 12) }
    }

    fn share(self, value: f64) -> f64 {
        (value - self.low) / (self.step * f64::from(self.steps))
    }

    /// How far along each tick lies, and its label.
    fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10() - 1e-9).ceil().max(0.0) as usize;
        (0..=self.steps).map(move |index| {
            let value = ((self.low / self.step).round() + f64::from(index)) * self.step;
            (self.share(value), format!("{value:.decimals$}"))
        })
    }
}

fn pen(index: usize) -> Pen {
    Pen { colour: COLOURS[index % COLOURS.len()], width: 1.7, dashes: DASHES[index % DASHES.len()] }
}

fn is_finite(&(x, y): &Point) -> bool {
    x.is_finite() && y.is_finite()
}
