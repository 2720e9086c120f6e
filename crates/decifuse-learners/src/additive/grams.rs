//! Text as TF-IDF weights of its words, and of its runs of two to four characters. Both are "runs" here.

use foldhash::HashMap;

/// The runs of characters that have a weight.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    /// The runs, the commonest first, each with its inverse document frequency.
    pub grams: Vec<(u64, f32)>,
    /// A text is cut into short runs up to this many characters, and into words for much longer.
    pub most_characters: usize,
    places: HashMap<u64, u32>,
}

/// About this many characters of a column's distinct texts are cut into short runs.
const CHARACTERS: usize = 2_000_000;
/// Words are this much fewer than short runs, so they are read this much further.
const WORD_REACH: usize = 20;
const FEWEST_CHARACTERS: usize = 16;

impl Vocabulary {
    /// Takes the `most` commonest runs among those that two or more of the texts share.
    pub fn fit(texts: &[&str], most: usize) -> Self {
        let most_characters = (CHARACTERS / texts.len().max(1)).max(FEWEST_CHARACTERS);
        // Each run's number of texts, and the last text that had it.
        let mut counts = HashMap::<u64, (u32, usize)>::default();
        for (index, text) in texts.iter().enumerate() {
            each_gram(text, most_characters, |gram| {
                let (count, last) = counts.entry(gram).or_insert((1, index));
                *count += u32::from(std::mem::replace(last, index) != index);
            });
        }
        let mut shared =
            Vec::from_iter(counts.into_iter().map(|(gram, it)| (gram, it.0)).filter(|it| it.1 > 1));
        shared.sort_unstable_by_key(|&(gram, count)| (std::cmp::Reverse(count), gram));
        shared.truncate(most);
        let rarity = |count: u32| ((1 + texts.len()) as f32 / (1 + count) as f32).ln() + 1.0;
        Self::new(
            shared.into_iter().map(|(gram, count)| (gram, rarity(count))).collect(),
            most_characters,
        )
    }

    pub fn new(grams: Vec<(u64, f32)>, most_characters: usize) -> Self {
        Self { places: grams.iter().map(|gram| gram.0).zip(0..).collect(), grams, most_characters }
    }

    /// The place and the weight of each known run in a text. The weights have a norm of one.
    pub fn weigh(&self, text: &str) -> Vec<(u32, f32)> {
        let mut places = Vec::new();
        each_gram(text, self.most_characters, |gram| places.extend(self.places.get(&gram)));
        places.sort_unstable();
        let weigh = |run: &[u32]| {
            let repeats = if run.len() > 1 { (run.len() as f32).ln() } else { 0.0 };
            (run[0], (1.0 + repeats) * self.grams[run[0] as usize].1)
        };
        let mut weights = Vec::from_iter(places.chunk_by(|a, b| a == b).map(weigh));
        let norm = weights.iter().map(|it| it.1 * it.1).sum::<f32>().sqrt();
        weights.iter_mut().for_each(|it| it.1 /= norm);
        weights
    }
}

/// Visits each word in lower case, and its short runs with a space at either end. A short run is 16
/// bits a character, and a word is a hash of its letters and digits.
fn each_gram(text: &str, most_characters: usize, mut visit: impl FnMut(u64)) {
    const SPACE: u64 = b' ' as u64;

    let characters = |most| text.chars().take(most).flat_map(char::to_lowercase).chain([' ']);
    let mut run = SPACE;
    for character in characters(most_characters) {
        let is_space = character.is_whitespace();
        if is_space && run == SPACE {
            continue;
        }
        run = run << 16 | if is_space { SPACE } else { u64::from(character as u16).max(1) };
        for unused in [32, 16, 0] {
            let gram = run << unused >> unused;
            if gram >> (48 - unused) != 0 {
                visit(gram);
            }
        }
        run = if is_space { SPACE } else { run };
    }
    let mut word = 0_u64;
    for character in characters(most_characters.saturating_mul(WORD_REACH)) {
        if character.is_alphanumeric() {
            word = (word.rotate_left(5) ^ u64::from(character)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        } else if word != 0 {
            visit(std::mem::take(&mut word));
        }
    }
}

#[cfg(test)]
mod tests {
    fn grams(text: &str, most_characters: usize) -> Vec<u64> {
        let mut found = Vec::new();
        super::each_gram(text, most_characters, |gram| found.push(gram));
        found
    }

    #[test]
    fn runs_stay_within_words() {
        let spell = |gram: &u64| {
            let units = [48, 32, 16, 0].map(|shift| (gram >> shift) as u16);
            String::from_utf16_lossy(&units).replace('\0', "").replace(' ', "_")
        };
        let found = grams(" Añb\t\nc", 99);
        let (runs, words) = found.split_at(found.len() - 2);
        assert_eq!(
            Vec::from_iter(runs.iter().map(spell)).join(" "),
            "_a añ _añ ñb añb _añb b_ ñb_ añb_ _c c_ _c_"
        );
        assert!(grams("x, c (añB)!", 1).ends_with(&[words[1], words[0]]));
    }
}
