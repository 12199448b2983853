//! What a tile language such as Triton writes before any optimiser has seen it: vectors that are worked on lane by lane,
//! nested structs, long sums for addresses, and one condition tested again for each element.

use super::memory::pointer;
use super::{Company, Generator};
use crate::program::Exit;
use crate::types::{Element, Ty};

impl Generator<'_> {
    pub(super) fn tile(&mut self) {
        match self.rng.u8(..4) {
            0 => self.guards(),
            1 => self.nested_struct(),
            _ => self.scattered_vector(),
        }
    }

    /// The same guard several times, with a select on its condition after each.
    fn guards(&mut self) {
        let (condition, is_inverted, company) = (self.condition(), self.rng.bool(), self.company);
        for _ in 0..self.rng.u8(1..4) {
            let Some(variable) = self.variable(|_| true).filter(|&it| !self.is_uniform[it]) else { continue };
            let ty = self.function.variables[variable];
            let (before, old, [arm, join]) = (self.steering(ty), self.operand(ty), [(); 2].map(|()| self.add_block()));
            self.assign(before, &old);
            self.leave(Exit::Branch(condition), &if is_inverted { [join, arm] } else { [arm, join] }, arm);
            self.company = company.min(Company::Lanes);
            self.access(variable);
            let value = self.expression(ty, 0);
            self.assign(variable, &value);
            self.leave(Exit::Plain, &[join], join);
            self.company = company;
            let [condition, yes, no] = [condition, variable, before].map(|it| self.read(it));
            let [yes, no] = if self.rng.bool() { [yes, no] } else { [no, yes] };
            let is_chosen = self.rng.bool();
            self.emit(format!("select i1 {condition}, {ty} {yes}, {ty} {no}"));
            self.end(Some(variable).filter(|_| is_chosen));
        }
    }

    fn nested_struct(&mut self) {
        const NEST: &str = "{ i8, [2 x { i32, <1 x i32> }] }";
        let Some(variable) = self.variable(|ty| ty == Ty::I32).filter(|&it| !self.is_uniform[it]) else { return };
        let (base, space) = self.window();
        let address = self.address((&base, space), 20, 1, true);
        let old = self.emit(format!("load {NEST}, {}, align {}", address.text, address.align));
        let mut new = old.clone();
        for _ in 0..self.rng.u8(1..5) {
            let (word, index) = (self.operand(Ty::I32), self.rng.u8(..2));
            let lane = self.emit(format!("bitcast i32 {word} to <1 x i32>"));
            let part = if self.rng.bool() {
                format!("i32 {word}, 1, {index}, 0")
            } else {
                format!("<1 x i32> {lane}, 1, {index}, 1")
            };
            new = self.emit(format!("insertvalue {NEST} {new}, {part}"));
        }
        let (condition, index) = (self.operand(Ty::I1), self.rng.u8(..2));
        let chosen = self.emit(format!("select i1 {condition}, {NEST} {old}, {NEST} {new}"));
        let array = self.emit(format!("extractvalue {NEST} {chosen}, 1"));
        self.perform(format!("store [2 x {{ i32, <1 x i32> }}] {array}, {}, align {}", address.text, address.align));
        self.emit(format!("extractvalue {NEST} {chosen}, 1, {index}, 0"));
        self.end(Some(variable));
    }

    /// A loop carries the lanes of a vector apart, and then they are stored together.
    fn scattered_vector(&mut self) {
        let element = self.pick(&[Element::Int(8), Element::Int(16), Element::Half, Element::Float, Element::Float]);
        let ty = Ty { element, lanes: self.pick(&[2, 4, 4]) };
        let lanes: Vec<_> = (0..ty.lanes).map(|_| self.steering(ty.scalar())).collect();
        let [counter, ring, start, goes_on] = [Ty::I32, Ty::I32, Ty::I32, Ty::I1].map(|ty| self.steering(ty));
        let term = self.operand(Ty::I32);
        self.emit(format!("and i32 {term}, 7"));
        self.end(Some(start));
        [counter, ring].into_iter().for_each(|variable| self.assign(variable, "0"));
        self.load_lanes(ty, &lanes, [counter, start, ring]);
        let [header, exit] = [(); 2].map(|()| self.add_block());
        self.leave(Exit::Plain, &[header], header);
        let loaded: Vec<_> = lanes.iter().map(|_| self.steering(ty.scalar())).collect();
        self.load_lanes(ty, &loaded, [counter, start, ring]);
        self.update_lanes(ty.scalar(), &lanes, &loaded);
        // The index into a ring of one buffer never changes.
        let (old, length) = (self.read(ring), self.rng.u8(1..=2));
        let next = self.emit(format!("add i32 {old}, 1"));
        let is_within = self.emit(format!("icmp slt i32 {next}, {length}"));
        self.emit(format!("select i1 {is_within}, i32 {next}, i32 0"));
        self.end(Some(ring));
        let count = self.read(counter);
        self.emit(format!("add i32 {count}, 1"));
        self.end(Some(counter));
        let (count, bound) = (self.read(counter), self.read(start));
        self.emit(format!("icmp slt i32 {count}, {bound}"));
        self.end(Some(goes_on));
        self.leave(Exit::Branch(goes_on), &[header, exit], exit);
        let mut vector = "poison".to_owned();
        for (&lane, at) in lanes.iter().zip(0..) {
            let value = self.read(lane);
            vector = self.emit(format!("insertelement {ty} {vector}, {} {value}, i32 {at}", ty.scalar()));
        }
        let (vector, address) = (self.settled(ty, &vector), self.address(("%global", 1), ty.bytes(), 1, false));
        self.perform(format!("store {ty} {vector}, {}, align {}", address.text, address.align));
        self.end(None);
    }

    /// The index is a sum of `terms`, each below 8, and perhaps of a constant.
    fn load_lanes(&mut self, ty: Ty, lanes: &[usize], mut terms: [usize; 3]) {
        let (whole, (mut place, space)) = (self.steering(ty), self.window());
        self.rng.shuffle(&mut terms);
        let mut index = self.pick(&["0", "3"]).to_owned();
        for (term, at) in terms.into_iter().zip(0..) {
            let (term, flags) = (self.read(term), self.pick(&["", "nsw", "nsw", "nuw nsw"]));
            if at > 0 && self.one_in(4) {
                let earlier = std::mem::replace(&mut index, "0".to_owned());
                place = self.emit(format!("getelementptr inbounds i32, {} {place}, i32 {earlier}", pointer(space)));
            }
            index = self.emit(format!("add {flags} i32 {index}, {term}"));
        }
        let place = self.emit(format!("getelementptr inbounds i32, {} {place}, i32 {index}", pointer(space)));
        self.emit(format!("load {ty}, {} {place}, align 4", pointer(space)));
        self.end(Some(whole));
        let exchange = self.pick(&[0, 0, 0, 1]);
        for (&lane, at) in lanes.iter().zip(0..) {
            let whole = self.read(whole);
            self.emit(format!("extractelement {ty} {whole}, i32 {}", at ^ exchange));
            self.end(Some(lane));
        }
    }

    /// A few operations on each lane, in either order. Now and then a lane depends on its neighbour.
    fn update_lanes(&mut self, ty: Ty, lanes: &[usize], loaded: &[usize]) {
        let operations = if ty.is_int() { ["add", "xor", "mul"] } else { ["fadd", "fsub", "fmul"] };
        let plan: Vec<_> = (0..self.rng.u8(..4)).map(|_| (self.pick(&operations), self.rng.u8(..6))).collect();
        let mut steps: Vec<_> =
            (0..lanes.len()).flat_map(|lane| (0..plan.len()).map(move |step| (step, lane))).collect();
        if self.rng.bool() {
            steps.sort_unstable();
        }
        for (step, lane) in steps {
            let (operation, source) = plan[step];
            let own = self.read(lanes[lane]);
            let other = match source {
                0 => self.read(lanes[lane ^ 1]),
                1 => self.read(loaded[0]),
                2 => self.operand(ty),
                _ => self.read(loaded[lane]),
            };
            self.emit(format!("{operation} {ty} {own}, {other}"));
            self.end(Some(lanes[lane]));
        }
        for (&lane, &source) in lanes.iter().zip(loaded).filter(|_| plan.is_empty()) {
            let value = self.read(source);
            self.assign(lane, &value);
        }
    }
}
