//! Which objects a pointer can lead into: a `noalias` argument, a variable, a stack slot, or the memory that has no name.

use super::{Descriptor, pointer_of};
use crate::{AddressSpace, Body, EntityRef, Op, Signature, Symbol, Type, Value};
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{BitOr, BitOrAssign, Range, Sub};

/// A set of objects. Where there are more of a kind than it has bits, several share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Objects(u64);

const ARGUMENTS: Range<u32> = 1..30;
const VARIABLES: Range<u32> = 30..40;
const SLOTS: Range<u32> = 40..64;

impl Objects {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    /// What a plain argument can lead to.
    const SHARED: Self = Self(1 | ((1 << VARIABLES.end) - (1 << VARIABLES.start)));

    fn one_of(kind: Range<u32>, number: usize) -> Self {
        Self(1 << (kind.start + (number % kind.len()) as u32))
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Default for Objects {
    fn default() -> Self {
        Self::ALL
    }
}

impl BitOr for Objects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Objects {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Objects {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Follows pointers back to their *roots*, and remembers the way. The body may grow meanwhile.
pub struct PointsTo {
    arguments: SmallVec<[Objects; 16]>,
    /// The arguments that are `noalias` and `readonly`, which nothing writes while the function runs.
    pub(super) read_only: Objects,
    roots: Vec<PackedOption<Value>>,
    /// For the roots that choose among pointers. One that is not here may lead anywhere.
    choices: FxHashMap<Value, Objects>,
}

impl PointsTo {
    pub fn new(signature: &Signature) -> Self {
        let (mut bits, mut read_only) = (ARGUMENTS, Objects::NONE);
        let objects = signature.parameters.iter().map(|parameter| {
            let own = parameter.no_alias.then(|| bits.next()).flatten().map(|bit| Objects(1 << bit));
            read_only |= own.filter(|_| parameter.read_only).unwrap_or(Objects::NONE);
            own.unwrap_or(Objects::SHARED)
        });
        let arguments = objects.collect();
        Self { arguments, read_only, roots: Vec::new(), choices: FxHashMap::default() }
    }

    /// Works out the pointers that are selected or that are parameters of blocks, as the least solution. `flows` has
    /// each of them with each pointer that it may choose.
    pub(super) fn follow_choices(&mut self, body: &Body, flows: &[(Value, Value)]) {
        /// Each round goes over one more back edge.
        const MAX_ROUNDS: usize = 8;
        self.choices.extend(flows.iter().map(|&(choice, _)| (choice, Objects::NONE)));
        for _ in 0..MAX_ROUNDS {
            let mut has_grown = false;
            for &(choice, source) in flows {
                let more = if body.is_undefined(source) { Objects::NONE } else { self.objects(body, source) };
                let objects = self.choices.entry(choice).or_default();
                has_grown |= more - *objects != Objects::NONE;
                *objects |= more;
            }
            if !has_grown {
                return;
            }
        }
        self.choices.clear();
    }

    /// The descriptor of `value`, with the objects of its pointer.
    pub fn describe(&mut self, body: &Body, value: Value) -> Option<Descriptor> {
        let mut descriptor = Descriptor::of(body, value)?;
        descriptor.aliasing.objects = self.reached_by(body, value);
        Some(descriptor)
    }

    pub(super) fn reached_by(&mut self, body: &Body, access: Value) -> Objects {
        pointer_of(body, access).map_or(Objects::ALL, |pointer| self.objects(body, pointer))
    }

    fn objects(&mut self, body: &Body, pointer: Value) -> Objects {
        let root = self.root(body, pointer);
        match body[root].op {
            // A resource that comes as four integers says nothing about `noalias`.
            _ if !is_pointer(body, root) => Objects::ALL,
            Op::Argument(index) => self.arguments[index as usize],
            // Variables in dynamic LDS all start at one address.
            Op::Address(_) if body[root].ty == Type::pointer(AddressSpace::Local) => Objects::one_of(VARIABLES, 0),
            Op::Address(Symbol::Global(variable)) => Objects::one_of(VARIABLES, variable.index()),
            Op::SlotAddress(slot) => {
                Objects::one_of(SLOTS, body.slots[slot].group.map_or(slot.index(), |group| group as usize))
            }
            _ => self.choices.get(&root).copied().unwrap_or_default(),
        }
    }

    fn root(&mut self, body: &Body, pointer: Value) -> Value {
        // A short way is quicker to walk again than a table is to make.
        const SHORT_WAY: usize = 8;
        let mut root = pointer;
        for _ in 0..SHORT_WAY {
            let Some(source) = body.derived_from(root) else { return root };
            root = source;
        }
        let (mut way, mut root) = (SmallVec::<[Value; 16]>::new(), pointer);
        while let Some(source) = body.derived_from(root) {
            way.push(root);
            root = self.roots.get(root.index()).and_then(|known| known.expand()).unwrap_or(source);
        }
        self.roots.resize(body.value_count(), None.into());
        way.into_iter().for_each(|step| self.roots[step.index()] = root.into());
        root
    }
}

fn is_pointer(body: &Body, value: Value) -> bool {
    body[value].ty.is_pointer()
}

impl Body {
    /// The pointer that `pointer` is a cast of, or an offset from, or a buffer resource for.
    #[inline]
    pub fn derived_from(&self, pointer: Value) -> Option<Value> {
        match self[pointer].op {
            Op::PtrAdd | Op::AddressSpaceCast | Op::Intrinsic(crate::Intrinsic::MakeResource) => {
                Some(self.operands(pointer)[0])
            }
            Op::Bitcast if self[pointer].ty == Type::pointer(AddressSpace::BufferResource) => {
                let [low, ..] = self.operands_of::<4>(self.operands(pointer)[0], Op::Build)?;
                let [halves] = self.operands_of(low, Op::Extract(0))?;
                let uncast = |&bits: &Value| self.operands_of(bits, Op::Bitcast).map(|[source]| source);
                std::iter::successors(Some(halves), uncast).find(|&source| is_pointer(self, source))
            }
            _ => None,
        }
    }
}
