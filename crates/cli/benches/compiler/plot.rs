//! Draws the compile times as bars, three for each kernel.

use crate::measure::Comparison;

const SERIES: [(&str, &str); 3] = [("llc -O2", "#8c959f"), ("llc -O0", "#c8cfd6"), ("wavelift", "#d1242f")];
const LEFT: f64 = 130.0;
const LONGEST_BAR: f64 = 520.0;
const ROW: usize = 52;
const TOP: usize = 56;

pub fn draw(all: &[Comparison], processor: &str) -> String {
    let times = |it: &Comparison| [it.theirs.seconds, it.unoptimised_seconds.unwrap_or(0.0), it.ours.seconds];
    let longest = all.iter().flat_map(times).fold(f64::MIN_POSITIVE, f64::max);
    let text = |x: f64, y: usize, text: &str| {
        format!("<text x='{x:.0}' y='{y}'>{}</text>\n", text.replace('&', "&amp;").replace('<', "&lt;"))
    };
    let bar = |x: f64, y: usize, width: f64, colour| {
        format!("<rect x='{x}' y='{y}' width='{width:.1}' height='12' fill='{colour}'/>\n")
    };
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='{}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n",
        TOP + ROW * all.len()
    );
    svg += &text(LEFT, 18, &format!("CPU time to compile for {processor}, in milliseconds"));
    for ((name, colour), place) in SERIES.into_iter().zip([0.0, 100.0, 200.0]) {
        svg += &(bar(LEFT + place, 28, 12.0, colour) + &text(LEFT + place + 18.0, 38, name));
    }
    for (row, comparison) in all.iter().enumerate() {
        svg += &text(10.0, TOP + ROW * row + 24, &comparison.name);
        for (index, (seconds, (_, colour))) in times(comparison).into_iter().zip(SERIES).enumerate() {
            let (y, width) = (TOP + ROW * row + 14 * index, LONGEST_BAR * seconds.max(0.0) / longest);
            svg += &(bar(LEFT, y, width, colour) + &text(LEFT + width + 6.0, y + 10, &format!("{:.1}", 1e3 * seconds)));
        }
    }
    svg + "</svg>\n"
}
