//! What is known of one value's bits, and how each operation carries that on.

/// Facts about the low `width` bits of a value. Nothing is known of values wider than 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    pub zeros: u64,
    pub ones: u64,
    width: u8,
    /// How many bits below the highest are known to equal it.
    sign_copies: u8,
}

/// Ones in the lowest `count` bits.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

impl Known {
    pub const MAX_WIDTH: u32 = 64;

    #[inline]
    pub fn nothing(width: u32) -> Self {
        Self { width: width.min(u8::MAX.into()) as u8, ..Self::default() }
    }

    #[inline]
    pub fn exactly(width: u32, bits: u64) -> Self {
        Self::new(width, !bits, bits)
    }

    #[inline]
    pub fn at_most(width: u32, bound: u64) -> Self {
        Self::new(width, !low_bits(64 - bound.leading_zeros()), 0)
    }

    #[inline]
    pub fn new(width: u32, zeros: u64, ones: u64) -> Self {
        if width > Self::MAX_WIDTH {
            return Self::nothing(width);
        }
        Self { zeros: zeros & low_bits(width), ones: ones & low_bits(width), width: width as u8, sign_copies: 0 }
    }

    #[inline]
    pub(super) fn if_anything(self) -> Option<Self> {
        (self.zeros | self.ones | u64::from(self.sign_copies) != 0).then_some(self)
    }

    pub fn width(self) -> u32 {
        self.width.into()
    }

    fn mask(self) -> u64 {
        low_bits(self.width())
    }

    fn is_tracked(self) -> bool {
        (1..=Self::MAX_WIDTH).contains(&self.width())
    }

    /// Moves the value's highest bit to bit 63. Comparing such numbers is cheaper than counting their leading ones.
    fn at_top(self, bits: u64) -> u64 {
        if self.is_tracked() { bits << (64 - self.width()) } else { 0 }
    }

    #[inline]
    pub fn constant(self) -> Option<u64> {
        (self.is_tracked() && self.zeros | self.ones == self.mask()).then_some(self.ones)
    }

    #[inline]
    pub fn leading_zeros(self) -> u32 {
        self.at_top(self.zeros).leading_ones()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many of the highest bits are equal: at least one.
    #[inline]
    pub fn sign_bits(self) -> u32 {
        (u32::from(self.sign_copies) + 1).max(self.at_top(self.zeros.max(self.ones)).leading_ones())
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.at_top(self.zeros) >> 63 == 1
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        self.at_top(self.ones) >> 63 == 1
    }

    /// Whether the value equals its low `bits` bits extended with zeros.
    #[inline]
    pub fn fits_unsigned(self, bits: u32) -> bool {
        self.width() - self.leading_zeros() <= bits
    }

    /// Whether the value equals its low `bits` bits extended with their sign.
    #[inline]
    pub fn fits_signed(self, bits: u32) -> bool {
        self.width() < bits + self.sign_bits()
    }

    /// The bits that may be set, which is also the greatest unsigned value.
    #[inline]
    pub fn unsigned_max(self) -> u128 {
        if self.width() > Self::MAX_WIDTH { u128::MAX } else { (!self.zeros & self.mask()).into() }
    }

    /// The least and the greatest value, read as signed or as unsigned. Wide values have no useful range.
    pub fn range(self, signed: bool) -> Option<(i128, i128)> {
        if !self.is_tracked() {
            return None;
        }
        let (least, most) = (i128::from(self.ones), i128::from(self.may_be_set()));
        let sign = 1i128 << (self.width() - 1);
        let bound = sign >> (self.sign_bits() - 1);
        Some(match signed {
            true if self.is_negative() => ((least - 2 * sign).max(-bound), most - 2 * sign),
            true if self.is_non_negative() => (least, most.min(bound - 1)),
            true => (-bound, bound - 1),
            false => (least, most),
        })
    }

    fn may_be_set(self) -> u64 {
        !self.zeros & self.mask()
    }

    #[inline]
    pub(super) fn with_sign_bits(self, count: u32) -> Self {
        let copies = if self.is_tracked() { count.clamp(1, self.width()) - 1 } else { 0 };
        Self { sign_copies: self.sign_copies.max(copies as u8), ..self }
    }

    #[inline]
    pub(super) fn with_leading_zeros(self, count: u32) -> Self {
        let high = self.mask() & !low_bits(self.width().saturating_sub(count));
        if self.is_tracked() { Self { zeros: self.zeros | high, ones: self.ones & !high, ..self } } else { self }
    }

    /// What holds for a value that is either this or `other`.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        self.combined(other, self.zeros & other.zeros, self.ones & other.ones)
    }

    /// Forgets all about the bits outside `mask`.
    #[inline]
    pub fn only(self, mask: u64) -> Self {
        if !mask & self.mask() == 0 { self } else { Self::new(self.width(), self.zeros & mask, self.ones & mask) }
    }

    /// A result whose every bit depends only on the operands' bits in the same place.
    fn combined(self, other: Self, zeros: u64, ones: u64) -> Self {
        Self::new(self.width(), zeros, ones).with_sign_bits(self.sign_bits().min(other.sign_bits()))
    }

    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        self.combined(other, self.zeros | other.zeros, self.ones & other.ones)
    }

    #[inline]
    pub(super) fn or(self, other: Self) -> Self {
        self.combined(other, self.zeros & other.zeros, self.ones | other.ones)
    }

    #[inline]
    pub(super) fn xor(self, other: Self) -> Self {
        let known = (self.zeros | self.ones) & (other.zeros | other.ones);
        let ones = self.ones ^ other.ones;
        self.combined(other, known & !ones, known & ones)
    }

    pub(super) fn inverted(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// A bit of the sum is known where both terms' are, and the least and the greatest sum carry alike into it.
    #[inline]
    pub(super) fn sum(self, other: Self, carry: u64) -> Self {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let most = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ most);
        Self::new(self.width(), known & !least, known & least)
            .with_sign_bits(self.sign_bits().min(other.sign_bits()) - 1)
    }

    pub(super) fn product(self, other: Self) -> Self {
        let most = self.may_be_set().saturating_mul(other.may_be_set());
        let zeros = Self::at_most(self.width(), most).zeros | low_bits(self.trailing_zeros() + other.trailing_zeros());
        Self::new(self.width(), zeros, 0)
            .with_sign_bits((self.sign_bits() + other.sign_bits()).saturating_sub(self.width() + 1))
    }

    #[inline]
    pub(super) fn shifted_left(self, amount: u32) -> Self {
        Self::new(self.width(), self.zeros << amount | low_bits(amount), self.ones << amount)
            .with_sign_bits(self.sign_bits().saturating_sub(amount))
    }

    /// The `width` bits from `offset` on.
    #[inline]
    pub(super) fn field(self, offset: u32, width: u32) -> Self {
        if !self.is_tracked() {
            return Self::nothing(width);
        }
        Self::new(width, self.zeros >> offset, self.ones >> offset)
            .with_sign_bits(self.sign_bits().saturating_sub(self.width().saturating_sub(offset + width)))
    }

    /// This value with `high` above it.
    #[inline]
    pub(super) fn below(self, high: Self) -> Self {
        let above = |bits: u64| bits.checked_shl(self.width()).unwrap_or(0);
        Self::new(self.width() + high.width(), self.zeros | above(high.zeros), self.ones | above(high.ones))
            .with_sign_bits(high.sign_bits())
    }

    pub(super) fn any_extended(self, width: u32) -> Self {
        Self::new(width, self.zeros, self.ones)
    }

    #[inline]
    pub(super) fn zero_extended(self, width: u32) -> Self {
        Self::new(width, self.zeros | !self.mask(), self.ones)
    }

    #[inline]
    pub(super) fn sign_extended(self, width: u32) -> Self {
        let fill = |set| if set { !self.mask() } else { 0 };
        Self::new(width, self.zeros | fill(self.is_non_negative()), self.ones | fill(self.is_negative()))
            .with_sign_bits(self.sign_bits() + width - self.width())
    }
}
