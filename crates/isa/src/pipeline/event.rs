//! The counter table: the kinds of work that go on after their instruction has issued, which counter each raises,
//! and what it keeps in order with.

use super::counter::CounterSet;
use super::{Class, Counter, Hold};
use crate::inst::visit_implicit;
use crate::{Access, Category, CompactInst, Feature, Flags, Reg, RegRange, SideTable, Target, Traits, op, slot};

macro_rules! events {
    ($($(#[$doc:meta])* $event:ident,)*) => {
        /// One step up of one counter, which steps down again when the work is done.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Event {
            $($(#[$doc])* $event,)*
        }

        impl Event {
            pub const ALL: [Event; [$(Event::$event),*].len()] = [$(Event::$event),*];
        }
    };
}

events! {
    /// A vector load, or an atomic that returns a value.
    Load,
    Sample,
    Bvh,
    /// A vector store, or an atomic that returns nothing.
    Store,
    ScratchStore,
    /// The lanes of a flat access that reach memory...
    FlatLoad,
    FlatStore,
    /// ...and those that reach LDS.
    FlatLds,
    Lds,
    Gds,
    Scalar,
    Message,
    /// A parameter load or a direct load from LDS.
    Parameter,
    /// A transfer into LDS that `asynccnt` counts, or an arrival at a barrier behind such transfers.
    AsyncLoad,
    AsyncStore,
    Tensor,
    // The rest end when their sources have been read.
    ColorExport,
    PositionExport,
    ParameterExport,
    GdsSources,
    /// GFX6 reads the data of a store some time after it has issued.
    StoreSources,
    /// An access of CDNA5 may be replayed until its addresses are translated. [`Event::of`] leaves these two out, and
    /// [`Pending`](super::Pending) raises them by itself.
    VectorTranslation,
    ScalarTranslation,
}

/// What is known about the addresses of a flat instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FlatReach {
    #[default]
    Anywhere,
    GlobalOnly,
}

const POSITION_TARGETS: std::ops::RangeInclusive<u8> = 12..=16;
const FIRST_PARAMETER_TARGET: u8 = 32;

/// How one set of counters keeps track of an event.
#[derive(Clone, Copy)]
struct Counting {
    counter: Counter,
    queue: Option<Event>,
    peers: u32,
}

impl Counting {
    /// Without its peers.
    const fn of(event: Event, set: CounterSet) -> Counting {
        use Event::*;
        let counter = match event {
            Load | FlatLoad => Counter::Load,
            Sample => Counter::Sample,
            Bvh => Counter::Bvh,
            Store | ScratchStore | FlatStore => Counter::Store,
            FlatLds | Lds | Gds => Counter::Lds,
            Scalar | Message => Counter::Scalar,
            AsyncLoad | AsyncStore => Counter::Async,
            Tensor => Counter::Tensor,
            VectorTranslation | ScalarTranslation => Counter::Translation,
            _ => Counter::Export,
        }
        .among(set);
        let queue = match (event, counter, set) {
            (Scalar | ScalarTranslation, ..) | (FlatLoad | FlatStore | FlatLds, _, CounterSet::Shared) => None,
            (FlatLds, ..) => Some(Lds),
            (_, Counter::Load, _) => Some(Load),
            (_, Counter::Store, _) => Some(Store),
            _ => Some(event),
        };
        Counting { counter, queue, peers: 0 }
    }
}

static COUNTINGS: [[Counting; Event::ALL.len()]; CounterSet::ALL.len()] = {
    const EVENTS: usize = Event::ALL.len();
    let (mut table, mut index) = ([[Counting::of(Event::Load, CounterSet::Shared); EVENTS]; CounterSet::ALL.len()], 0);
    while index < CounterSet::ALL.len() * EVENTS {
        let (set, mut peer) = (CounterSet::ALL[index / EVENTS], 0);
        let mut counting = Counting::of(Event::ALL[index % EVENTS], set);
        while peer < EVENTS {
            if let (Some(own), Some(other)) = (counting.queue, Counting::of(Event::ALL[peer], set).queue) {
                counting.peers |= ((own as u8 == other as u8) as u32) << peer;
            }
            peer += 1;
        }
        table[index / EVENTS][index % EVENTS] = counting;
        index += 1;
    }
    table
};

impl Event {
    /// The transfers between memory and LDS that have counters of their own. No calling convention waits for them.
    pub const TRANSFERS: [Event; 3] = [Self::AsyncLoad, Self::AsyncStore, Self::Tensor];

    /// The events that the instruction raises.
    #[inline]
    pub fn of(
        inst: &CompactInst,
        table: &SideTable,
        target: &Target,
        reach: FlatReach,
    ) -> impl Iterator<Item = Event> + use<> {
        let info = inst.op.info();
        let events = match info.category {
            Category::Smem => [Some(Event::Scalar), None],
            Category::Lds if is_gds(inst, table) => [Some(Event::Gds), Some(Event::GdsSources)],
            Category::Lds if info.class.contains(Class::ASYNC) => [Some(Event::AsyncLoad), None],
            Category::Lds => [(inst.op != op::DS_NOP).then_some(Event::Lds), None],
            Category::Tensor => [Some(Event::Tensor), None],
            Category::LdsDirect => [Some(Event::Parameter), None],
            Category::Export => match table.modifiers(inst).export_target {
                FIRST_PARAMETER_TARGET.. => [Some(Event::ParameterExport), None],
                number if POSITION_TARGETS.contains(&number) => [Some(Event::PositionExport), None],
                _ => [Some(Event::ColorExport), None],
            },
            Category::Flat if reach == FlatReach::Anywhere && !target.tgsplit() => {
                [Some(if returns(inst) { Event::FlatLoad } else { Event::FlatStore }), Some(Event::FlatLds)]
            }
            category if category.is_vmem() => {
                let writes_memory = matches!(info.access, Some(Access::Store | Access::Atomic));
                let reads_late = writes_memory && target.has(Feature::LateStoreData);
                [vector_memory_event(inst), reads_late.then_some(Event::StoreSources)]
            }
            _ => [is_message(inst).then_some(Event::Message), None],
        };
        let [mut first, mut second] = events;
        std::iter::from_fn(move || first.take().or_else(|| second.take()))
    }

    #[inline]
    fn counting(self, target: &Target) -> &'static Counting {
        &COUNTINGS[CounterSet::of(target) as usize][self as usize]
    }

    #[inline]
    pub fn counter(self, target: &Target) -> Counter {
        self.counting(target).counter
    }

    /// Events of one queue, which is named by one of them, leave their counter in the order of issue. So a wait for
    /// a count of N finishes an event that has N later ones in its queue. One with no queue needs a count of zero.
    #[inline]
    pub fn queue(self, target: &Target) -> Option<Event> {
        self.counting(target).queue
    }

    /// A bit for each event of its queue.
    #[inline]
    pub(super) fn peers(self, target: &Target) -> u32 {
        self.counting(target).peers
    }

    /// Whether no count but zero says anything about the counter while this event is under way.
    #[inline]
    pub fn disorders_counter(self, target: &Target) -> bool {
        !matches!(self, Self::Scalar | Self::ScalarTranslation) && self.queue(target).is_none()
    }

    /// Whether the result of this event is sure to reach a register after that of an earlier one.
    #[inline]
    pub fn writes_after(self, earlier: Event, target: &Target) -> bool {
        self == earlier
            && match self {
                Self::Load | Self::Bvh => !target.has(Feature::SplitCounters),
                // GFX11.5 may serve a point sample as if it were a load.
                Self::Sample => !target.has(Feature::SplitCounters) && !target.has(Feature::PointSampleAccel),
                Self::Lds | Self::Gds => true,
                _ => false,
            }
            // Addresses are translated in order, so the earlier access no longer needs its sources by then.
            || earlier == Self::VectorTranslation && matches!(self, Self::Load | Self::FlatLoad)
    }

    #[inline]
    pub fn is_translation(self) -> bool {
        self >= Self::VectorTranslation
    }

    /// Whether the event has yet to read the registers that it holds, rather than to write them.
    #[inline]
    pub fn holds_sources(self) -> bool {
        self >= Self::ColorExport
    }

    /// Visits the registers that the instruction's event keeps busy. A load into LDS holds [`Hold::LDS`].
    #[inline]
    pub fn for_each_held(
        self,
        inst: &CompactInst,
        table: &SideTable,
        target: &Target,
        mut visit: impl FnMut(RegRange),
    ) {
        match self {
            Self::StoreSources => inst.src[slot::DATA].range().into_iter().for_each(visit),
            _ if self.holds_sources() => table.expand(inst).for_each_read(target, |range| {
                if !range.first.is_scalar() || range.first == Reg::EXEC {
                    visit(range);
                }
            }),
            Self::Load if loads_into_lds(inst) => visit(Hold::LDS),
            _ => {
                let named = inst.dst.into_iter().filter_map(|slot| slot.range());
                named.filter(|range| range.first != Reg::NULL).for_each(&mut visit);
                visit_implicit(inst.op.info().implicit_writes, target, &mut visit);
            }
        }
    }
}

fn returns(inst: &CompactInst) -> bool {
    inst.dst[0].is_some() || inst.op.info().access == Some(Access::Load)
}

fn vector_memory_event(inst: &CompactInst) -> Option<Event> {
    let info = inst.op.info();
    match inst.op {
        op::GLOBAL_INV => Some(Event::Load),
        op::GLOBAL_WB | op::GLOBAL_WBINV | op::BUFFER_WBL2 => Some(Event::Store),
        _ if info.traits.contains(Traits::SAMPLES) || inst.op == op::IMAGE_MSAA_LOAD => Some(Event::Sample),
        _ if info.traits.contains(Traits::TRACES_RAYS) => Some(Event::Bvh),
        _ if info.class.contains(Class::ASYNC) => {
            Some(if returns(inst) { Event::AsyncLoad } else { Event::AsyncStore })
        }
        _ if returns(inst) => Some(Event::Load),
        _ if info.access.is_none() => None,
        _ if info.category == Category::Scratch => Some(Event::ScratchStore),
        _ => Some(Event::Store),
    }
}

pub fn loads_into_lds(inst: &CompactInst) -> bool {
    let info = inst.op.info();
    info.category.is_vmem() && info.access == Some(Access::Load) && inst.dst[0].is_none()
}

pub(super) fn is_gds(inst: &CompactInst, table: &SideTable) -> bool {
    table.modifiers(inst).flags.contains(Flags::GDS)
}

pub(super) fn is_message(inst: &CompactInst) -> bool {
    matches!(
        inst.op,
        op::S_SENDMSG
            | op::S_SENDMSGHALT
            | op::S_SENDMSG_RTN_B32
            | op::S_SENDMSG_RTN_B64
            | op::S_BARRIER_SIGNAL_ISFIRST
            | op::S_BARRIER_LEAVE
            | op::S_GET_BARRIER_STATE
    )
}
