//! A drawing surface that grows to hold what is drawn on it, so that nothing is clipped.

use std::fmt::{Arguments, Write};

use unicode_width::UnicodeWidthChar;

use crate::wording::printable;

/// The colour of text and lines.
pub const INK: &str = "#1a1a1a";
/// The colour of text that explains.
pub const MUTED: &str = "#595959";
const PADDING: f64 = 10.0;

/// An x and a y, in pixels rightwards and downwards from anywhere.
pub type Point = (f64, f64);

/// An SVG figure in the making.
pub struct Canvas {
    body: String,
    least: Point,
    most: Point,
}

/// How a line of text is set.
#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub anchor: Anchor,
    pub colour: &'static str,
    pub bold: bool,
    /// Whether it reads from the bottom up.
    pub turned: bool,
}

/// Which part of a line of text lies at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// How a line is drawn.
#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: &'static str,
    pub width: f64,
    /// Lengths of dashes and gaps; empty for a solid line.
    pub dashes: &'static str,
}

impl Default for Canvas {
    fn default() -> Self {
        Self { body: String::new(), least: (f64::MAX, f64::MAX), most: (f64::MIN, f64::MIN) }
    }
}

impl Canvas {
    /// A line through the points.
    pub fn line(&mut self, points: &[Point], Pen { colour, width, dashes }: Pen) {
        self.write(format_args!(
            r#"<polyline fill="none" stroke="{colour}" stroke-width="{width}""#
        ));
        if !dashes.is_empty() {
            self.write(format_args!(r#" stroke-dasharray="{dashes}""#));
        }
        self.body.push_str(r#" points=""#);
        for &(x, y) in points {
            self.hold((x, y));
            self.write(format_args!("{x:.1},{y:.1} "));
        }
        self.body.push_str("\"/>\n");
    }

    /// A filled circle.
    pub fn dot(&mut self, (x, y): Point, radius: f64, colour: &str) {
        self.hold((x, y));
        self.write(format_args!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\" fill=\"{colour}\"/>\n"
        ));
    }

    /// A filled rectangle, from its top left corner.
    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, colour: &str) {
        self.hold((x, y));
        self.hold((x + width, y + height));
        self.write(format_args!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{colour}\"/>\n"
        ));
    }

    /// A line of text, with the middle of its height at the point.
    pub fn text(&mut self, (x, y): Point, text: &str, font: Font) {
        let (width, size, colour) = (font.width(text), font.size, font.colour);
        let (anchor, before) = match font.anchor {
            Anchor::Start => ("start", 0.0),
            Anchor::Middle => ("middle", width / 2.0),
            Anchor::End => ("end", width),
        };
        for (along, across) in [(-before, -0.6 * size), (width - before, 0.6 * size)] {
            self.hold(if font.turned { (x + across, y - along) } else { (x + along, y + across) });
        }
        let baseline = y + 0.35 * size;
        self.write(format_args!(
            r#"<text x="{x:.1}" y="{baseline:.1}" font-size="{size}" text-anchor="{anchor}" fill="{colour}""#
        ));
        if font.bold {
            self.body.push_str(r#" font-weight="bold""#);
        }
        if font.turned {
            self.write(format_args!(r#" transform="rotate(-90 {x:.1} {y:.1})""#));
        }
        self.write(format_args!(">{}</text>\n", escape(text)));
    }

    /// Text broken into lines of at most `width`, the last of them at the point.
    pub fn text_above(&mut self, (x, y): Point, text: &str, font: Font, width: f64) {
        let lines = font.wrap(text, width);
        for (line, above) in lines.iter().zip((0..lines.len()).rev()) {
            self.text((x, y - font.line_height() * above as f64), line, font);
        }
    }

    /// The lowest y drawn so far.
    pub fn bottom(&self) -> f64 {
        self.most.1
    }

    /// The document. It has its own white ground, so that it can be read on a dark page.
    pub fn finish(mut self, title: &str) -> String {
        if self.body.is_empty() {
            self.hold((0.0, 0.0));
        }
        let (x, y) = ((self.least.0 - PADDING).floor(), (self.least.1 - PADDING).floor());
        let (width, height) =
            ((self.most.0 + PADDING - x).ceil(), (self.most.1 + PADDING - y).ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"{x} {y} {width} {height}\" role=\"img\" stroke-linejoin=\"round\" \
             font-family=\"Helvetica, Arial, 'Liberation Sans', sans-serif\">\n<title>{}</title>\n\
             <rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}</svg>\n",
            escape(title),
            self.body,
        )
    }

    fn hold(&mut self, (x, y): Point) {
        self.least = (self.least.0.min(x), self.least.1.min(y));
        self.most = (self.most.0.max(x), self.most.1.max(y));
    }

    fn write(&mut self, text: Arguments) {
        self.body.write_fmt(text).expect("a string takes any text");
    }
}

impl Font {
    /// Plain dark text.
    pub const fn new(size: f64, anchor: Anchor) -> Self {
        Self { size, anchor, colour: INK, bold: false, turned: false }
    }

    /// The distance from one line to the next.
    pub fn line_height(self) -> f64 {
        1.25 * self.size
    }

    /// The text in lines of at most `width`, broken between words where it has any.
    pub fn wrap(self, text: &str, width: f64) -> Vec<&str> {
        let (mut lines, mut start, mut after_word) = (Vec::new(), 0, 0);
        for (at, character) in text.char_indices() {
            let end = at + character.len_utf8();
            if at > start && self.width(&text[start..end]) > width {
                let cut = if after_word > start { after_word } else { at };
                lines.push(&text[start..cut]);
                start = cut;
            }
            if matches!(character, ' ' | '-' | '_' | '/') {
                after_word = end;
            }
        }
        lines.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
        lines
    }

    /// An upper estimate of the text's width, since the reader's machine picks the typeface.
    pub fn width(self, text: &str) -> f64 {
        let ems = |character: char| match character {
            ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' => 0.32,
            'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' | '/' | '\\' | '!' => 0.4,
            'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
            'a'..='z' | '0'..='9' | '_' => 0.61,
            ' '..='~' => 0.78,
            _ if character.width() == Some(2) => 1.3,
            _ => 1.05,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.bold { 1.1 } else { 1.0 }
    }
}

impl Pen {
    /// An unbroken line.
    pub const fn solid(colour: &'static str, width: f64) -> Self {
        Self { colour, width, dashes: "" }
    }
}

/// The least of 1, 2, 5, 10, 20 and so on, up or down, that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
