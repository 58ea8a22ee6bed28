//! Runs the model.

use std::fmt::Display;

use recall_store::{
    Error, Result,
    vectors::{DIMENSIONS, Vector},
};
use rten::{ModelOptions, ValueView, op_registry};
use rten_text::{
    models::{Model as _, WordPiece},
    normalizers::{self, BertOptions, Normalizer},
    pre_tokenizers::{self, PreTokenizer},
};

use crate::files::{ModelFolder, VOCABULARY, WEIGHTS};

/// As many as the model was trained on. It takes twice as many, in over twice the time, and finds much the same.
const MAX_TOKENS: usize = 128;
const START: u32 = 101;
const END: u32 = 102;
/// The vocabulary also has every single letter, and many pairs.
const MIN_WORD_LETTERS: usize = 3;

pub struct Embedder {
    model: rten::Model,
    pieces: WordPiece,
}

impl Embedder {
    pub fn load(folder: &ModelFolder) -> Result<Self> {
        let vocabulary = folder.read(&VOCABULARY)?;
        let numbered = String::from_utf8_lossy(&vocabulary).lines().map(str::to_owned).zip(0..).collect();

        // Naming the operators keeps all others out of the program.
        let operators = op_registry!(
            Add,
            Cast,
            Concat,
            DequantizeLinear,
            Div,
            DynamicQuantizeLinear,
            Erf,
            Gather,
            MatMul,
            MatMulInteger,
            Mul,
            Pow,
            ReduceMean,
            Reshape,
            Shape,
            Slice,
            Softmax,
            Sqrt,
            Sub,
            Transpose,
            Unsqueeze
        );
        let mut options = ModelOptions::with_ops(operators);
        options.prepack_weights(true);
        let model = options.load(folder.read(&WEIGHTS)?).map_err(failure)?;
        Ok(Self { model, pieces: WordPiece::from_vocab(numbered, Default::default()) })
    }

    /// `None` if the model knows none of its words. Its vector would then be close to others only by chance.
    pub fn understand(&self, query: &str) -> Result<Option<Vector>> {
        let words = words(query)?;
        let is_known = |word: &String| word.len() >= MIN_WORD_LETTERS && self.pieces.get_token_id(word).is_some();
        words.iter().any(is_known).then(|| self.run(&words)).transpose()
    }

    pub fn embed(&self, text: &str) -> Result<Vector> {
        self.run(&words(text)?)
    }

    fn run(&self, words: &[String]) -> Result<Vector> {
        let mut tokens = vec![START];
        for word in words {
            tokens.extend(self.pieces.encode(word).map_err(failure)?);
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(END);

        let ids: Vec<i32> = tokens.into_iter().map(u32::cast_signed).collect();
        let ones = vec![1; ids.len()];
        let zeros = vec![0; ids.len()];
        let mut inputs = Vec::new();
        for (name, values) in [("input_ids", &ids), ("attention_mask", &ones), ("token_type_ids", &zeros)] {
            let values = ValueView::from_shape([1, values.len()], values).map_err(failure)?;
            inputs.push((self.model.node_id(name).map_err(failure)?, values.into()));
        }
        let output = self.model.node_id("last_hidden_state").map_err(failure)?;
        let [states] = self.model.run_n(inputs, [output], None).map_err(failure)?;
        let (_shape, by_token) = states.into_shape_vec::<f32, 3>().map_err(failure)?;

        let mut sum = [0.0; DIMENSIONS];
        for token in by_token.chunks(DIMENSIONS) {
            for (total, number) in sum.iter_mut().zip(token) {
                *total += number;
            }
        }
        Ok(Vector::new(&sum))
    }
}

/// Words in other scripts are left out. To this model, any two of them look alike.
fn words(text: &str) -> Result<Vec<String>> {
    let normalizer = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
    let (normal, _offsets) = normalizer.normalize(text).map_err(failure)?;
    let latin = normal.replace(|c: char| !c.is_ascii(), " ");
    let words = pre_tokenizers::Bert::new().pre_tokenize(&latin).map_err(failure)?;
    Ok(words.into_iter().filter(|word| !word.trim().is_empty()).map(str::to_owned).collect())
}

fn failure(cause: impl Display) -> Error {
    Error::refused(format!("the model could not be run: {cause}"), "`recall meaning off` goes back to words alone.")
}
