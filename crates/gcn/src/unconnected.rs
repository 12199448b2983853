#[allow(dead_code)]
enum Piece {
    Inst(Inst),
    Label(u32),
    Branch { inst: Inst, label: u32 },
    Relocated { symbol: String },
    Data(u32),
}
struct Fragment {
    pieces: Vec<Piece>,
    measures_itself: bool,
}
struct Failure {
    span: std::ops::Range<usize>,
    message: String,
}
fn fragment(text: &str, _: &Target) -> Result<Fragment, Failure> {
    if text.is_empty() {
        Ok(Fragment { pieces: vec![], measures_itself: false })
    } else {
        Err(Failure { span: 0..0, message: "the assembler is not connected".into() })
    }
}
