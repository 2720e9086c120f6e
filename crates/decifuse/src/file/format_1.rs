//! Turns the body of a format 1 file into the parts of format 2, each at its version 1.
//!
//! This file is frozen. Format 1 was the positional bincode of release 0.1.0's working types; these
//! are their shapes, with a tuple for each struct. It checks nothing, as the parts check themselves.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

type Floats = Vec<f32>;
type Indices = Vec<usize>;

/// Classes, members, combiner, confidence, gate and summary.
type Counts = Vec<(usize, u32)>;
type Body = (Vec<String>, Option<(Encoder, Pool)>, Fuser, (usize, Calibration), Gate, Summary);

/// Pickles hold this one in JSON, so it keeps its field names.
#[derive(Deserialize)]
struct Encoder {
    names: Vec<String>,
    encodings: Vec<Encoding>,
    scales: Vec<Scale>,
    origin: Origin,
}

#[derive(Deserialize)]
enum Encoding {
    Value(Quantity),
    OneHot { categories: Vec<String>, rare: usize },
}

#[derive(Deserialize)]
enum Quantity {
    Number,
    Boolean,
    Date(Option<DateOrder>),
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Serialize, Deserialize)]
struct Scale {
    mean: f64,
    factor: f64,
}

#[derive(Serialize, Deserialize)]
struct Origin {
    named: bool,
    width: usize,
    target: Option<usize>,
    positions: Indices,
    missing: Vec<String>,
}

/// A column of the part `encoder`.
#[derive(Serialize)]
enum Column {
    Number,
    Boolean,
    Date(Option<bool>),
    Categories(Vec<String>, usize),
}

/// Members, features, classes, each learner's models with their columns, and notes.
type Pool =
    (Vec<String>, usize, usize, Vec<Vec<(Option<Indices>, Base)>>, Vec<(Option<String>, String)>);

#[derive(Deserialize)]
enum Base {
    Saved(Model),
}

type SeenClasses = (usize, Indices);
type Points = (usize, Floats);
type Tree = (Vec<Node>, Vec<(u32, f32)>);

#[derive(Deserialize)]
enum Model {
    Knn(Indices, usize, Search, Indices, Option<Floats>),
    Svm(usize, SeenClasses, Kernel, Indices, Floats, Vec<(Floats, Vec<[f32; 2]>)>),
    Mlp(SeenClasses, Vec<([usize; 3], Floats)>),
    Cart((usize, usize), Vec<Tree>),
    Forest((usize, usize), Vec<Tree>),
    Boosting((usize, Floats), Vec<Tree>),
    Logistic((usize, Indices, Floats, Floats)),
    Gaussian((usize, Vec<(usize, f32, Floats, Floats)>)),
}

#[derive(Deserialize)]
enum Search {
    Own(Points),
    Linfa(Points),
}

#[derive(Deserialize)]
enum Kernel {
    Linear,
    Polynomial(f32, f32, u32),
    Rbf(f32),
}

#[derive(Serialize, Deserialize)]
enum Node {
    Split(u32, f32),
    Leaf(u32),
}

/// Name, members, classes and used members; then the rule.
type Fuser = ((String, usize, usize, Indices), Rule);
type Affine = (Floats, Floats);
type Space = (Points, usize);

#[derive(Deserialize)]
enum Rule {
    Sum,
    WeightedSum(Floats),
    Product,
    Min,
    Max,
    Median,
    Vote(Floats),
    Borda,
    Mcv((usize, Floats, Floats, [f32; 3])),
    Templates(Affine, f32),
    DempsterShafer(Affine),
    NaiveBayes((Floats, Floats)),
    Bks(Vec<(Vec<u32>, Counts)>),
    Stacking(Affine, (Floats, bool)),
    Auto(([f32; 3], Floats, Option<(Floats, Floats, f32)>)),
    /// The selector's number, the voting's, the reference rows, their labels and hits, and META-DES.
    Dynamic(u32, u32, Space, Indices, Vec<u8>, Option<(Space, Vec<u8>, Floats, f32)>),
}

#[derive(Deserialize)]
enum Calibration {
    Temperature([f32; 2]),
    Kde(Vec<(f32, f32, Vec<[f32; 2]>)>),
    Support,
}

#[derive(Deserialize)]
enum Gate {
    Threshold(f32),
    ClassThresholds(Floats),
    Sets(Floats),
}

/// These become JSON, so they keep their field names.
#[derive(Serialize, Deserialize)]
struct Summary {
    target: Option<String>,
    training_rows: usize,
    calibration_rows: usize,
    members: Vec<Member>,
    rule: RejectRule,
    error: f64,
    outcome: Outcome,
    trade_off: Vec<RiskPoint>,
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Member {
    name: String,
    error: f64,
    weight: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum RejectRule {
    AcceptAll,
    Threshold(f64),
    ClassThresholds(Vec<f64>),
    Coverage(f64),
    Cost(f64),
    MaxError { error: f64, delta: f64 },
    Sets { level: f64, per_class: bool },
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    rows: usize,
    accepted: usize,
    mistakes: usize,
}

#[derive(Serialize, Deserialize)]
struct RiskPoint {
    threshold: f32,
    outcome: Outcome,
}

/// `pickled_encoder` is the JSON of the encoder that a pickle held beside the file, or of null.
pub(super) fn convert(body: &[u8], pickled_encoder: &str) -> Result<Vec<u8>, PartError> {
    let (classes, members, fuser, (width, calibration), gate, summary): Body =
        PartReader::decode(body)?;
    let pickled: Option<Encoder> =
        serde_json::from_str(pickled_encoder).map_err(PartError::damaged)?;
    let (encoder, pool) = members.unzip();
    let mut settings = settings(&summary.rule);
    settings["combiner"] = json!(fuser.0.0);

    let mut out = Out::default();
    out.put("release", "0.1.0");
    out.put("classes", (classes, None::<String>));
    let supplied = summary.members.iter().filter(|_| pool.is_none());
    out.put("supplied", Vec::from_iter(supplied.map(|member| &member.name)));
    encoder.or(pickled).into_iter().for_each(|encoder| out.encoder(encoder));
    pool.into_iter().for_each(|pool| out.pool(pool));
    out.fuser(fuser);
    out.put("confidence", width);
    settings["confidence"] = json!(match calibration {
        Calibration::Temperature(_) => "temperature",
        Calibration::Kde(_) => "kde",
        Calibration::Support => "support",
    });
    match calibration {
        Calibration::Temperature(body) => out.put("temperature", body),
        Calibration::Kde(body) => out.put("kde", body),
        Calibration::Support => {}
    }
    match gate {
        Gate::Threshold(threshold) => out.put("policy", (0_u32, vec![threshold])),
        Gate::ClassThresholds(thresholds) => out.put("policy", (1_u32, thresholds)),
        Gate::Sets(cuts) => out.put("policy", (2_u32, cuts)),
    }
    out.put("settings", settings.to_string());
    let mut display = json!(summary);
    display["notes"] =
        summary.notes.iter().map(|it| json!({ "kind": "other", "text": it })).collect();
    out.put("summary", display.to_string());
    out.0.finish()
}

fn settings(rule: &RejectRule) -> Value {
    match rule {
        RejectRule::AcceptAll => json!({}),
        RejectRule::Threshold(threshold) => json!({ "threshold": threshold }),
        RejectRule::ClassThresholds(thresholds) => json!({ "threshold": thresholds }),
        RejectRule::Coverage(share) => json!({ "coverage": share }),
        RejectRule::Cost(cost) => json!({ "reject-cost": cost }),
        RejectRule::MaxError { error, delta } => json!({ "max-error": error, "delta": delta }),
        RejectRule::Sets { level, per_class } => {
            json!({ "set-level": level, "per-class": per_class })
        }
    }
}

#[derive(Default)]
struct Out(PartWriter);

impl Out {
    fn put(&mut self, name: &'static str, body: impl Serialize) {
        self.0.write(Part::new(name, 1), body);
    }

    fn encoder(&mut self, Encoder { names, encodings, scales, origin }: Encoder) {
        let column = |encoding| match encoding {
            Encoding::Value(Quantity::Number) => Column::Number,
            Encoding::Value(Quantity::Boolean) => Column::Boolean,
            Encoding::Value(Quantity::Date(order)) => {
                Column::Date(order.map(|order| order == DateOrder::DayFirst))
            }
            Encoding::OneHot { categories, rare } => Column::Categories(categories, rare),
        };
        self.put("encoder", (names, Vec::from_iter(encodings.into_iter().map(column)), scales));
        self.put("source", origin);
    }

    /// Its notes are among the summary's too.
    fn pool(&mut self, (members, columns, classes, learners, _notes): Pool) {
        let read_by = learners.iter().map(|models| Vec::from_iter(models.iter().map(|it| &it.0)));
        self.put("pool", (members, columns, classes, Vec::from_iter(read_by)));
        learners.into_iter().flatten().for_each(|(_, Base::Saved(model))| self.model(model));
    }

    fn model(&mut self, model: Model) {
        match model {
            Model::Knn(k, classes, search, labels, weights) => {
                let uses_linfa = matches!(search, Search::Linfa(_));
                let (Search::Own(points) | Search::Linfa(points)) = search;
                self.put("knn", (k, classes, uses_linfa, points, labels, weights));
            }
            Model::Svm(columns, seen, kernel, counts, rows, machines) => {
                let kernel = match kernel {
                    Kernel::Linear => None,
                    Kernel::Polynomial(gamma, offset, degree) => {
                        Some((gamma, Some((offset, degree))))
                    }
                    Kernel::Rbf(gamma) => Some((gamma, None)),
                };
                self.put("svm", (columns, kernel, counts, rows, machines));
                self.put("seen-classes", seen);
            }
            Model::Mlp(seen, networks) => self.put_two(("mlp", networks), ("seen-classes", seen)),
            Model::Cart(widths, trees) => self.put_two(("cart", widths), ("trees", trees)),
            Model::Forest(widths, trees) => self.put_two(("forest", widths), ("trees", trees)),
            Model::Boosting(start, trees) => self.put_two(("boosting", start), ("trees", trees)),
            Model::Logistic(body) => self.put("logistic", body),
            Model::Gaussian(body) => self.put("gaussian", body),
        }
    }

    fn fuser(&mut self, (head, rule): Fuser) {
        self.put("combiner", head);
        match rule {
            Rule::Sum | Rule::Product | Rule::Min | Rule::Max | Rule::Median | Rule::Borda => {}
            Rule::WeightedSum(weights) => self.put("weighted-sum", weights),
            Rule::Vote(weights) => self.put("vote", weights),
            Rule::Mcv(body) => self.put("mcv", body),
            Rule::Templates(affine, scale) => {
                self.put_two(("templates", scale), ("affine", affine))
            }
            Rule::DempsterShafer(affine) => self.put("affine", affine),
            Rule::NaiveBayes(body) => self.put("naive-bayes", body),
            Rule::Bks(body) => self.put("bks", body),
            Rule::Stacking(affine, rest) => self.put_two(("stacking", rest), ("affine", affine)),
            Rule::Auto(body) => self.put("auto", body),
            Rule::Dynamic(_selector, voting, space, labels, hits, meta) => {
                self.put("selector", (voting == 1, space, labels, hits));
                meta.into_iter().for_each(|meta| self.put("meta-des", meta));
            }
        }
    }

    fn put_two(
        &mut self,
        first: (&'static str, impl Serialize),
        second: (&'static str, impl Serialize),
    ) {
        self.put(first.0, first.1);
        self.put(second.0, second.1);
    }
}
