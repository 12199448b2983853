//! Holds the quick product against the exact one.

use fastrand::Rng;
use wavelift_isa::{Category, Op};

use super::{Product, Workspace};
use crate::testing::{assert_alike, awkward, instruction, rounds, twins};

#[test]
fn quick_products_give_the_bits_of_exact_ones() {
    let (mut random, mut workspace) = (Rng::with_seed(1), Box::<Workspace>::default());
    let (mut quick, mut all) = (0, 0);
    let ops = Op::all().filter(|op| op.info().category == Category::Matrix);
    for op in ops.flat_map(|op| std::iter::repeat_n(op, rounds(2))) {
        let Some(parsed) = instruction(&mut random, op) else { continue };
        let Some(product) = Product::new(&parsed, false) else { continue };
        // One NaN sends the whole instruction the exact way, so most rounds have none, and some have no large number.
        let (is_finite, is_small) = (random.u8(..8) != 0, random.bool());
        let mut waves = twins(&mut random, &parsed, |random, slot| {
            let number = product.factors.get(slot).map_or(product.number, |factor| factor.number);
            let Some(format) = number.format() else { return (number.bits(), random.u64(..)) };
            let bits = if format.bits() > 8 { awkward(random, format) } else { random.u64(..) };
            let is_unwanted =
                is_finite && !format.decode(bits).is_finite() || is_small && format.decode(bits).abs() > 8.0;
            (format.bits(), if is_unwanted { 0 } else { bits })
        });
        all += 1;
        waves.iter_mut().for_each(|wave| product.fetch_indices(wave));
        if product.perform_quickly(&mut waves[0], &mut workspace) {
            product.perform_exactly(&mut waves[1]);
            quick += 1;
        }
        assert_alike(&parsed.inst, &parsed.target, &waves);
    }
    assert!(all > 200 && 2 * quick > all, "{quick} of {all} went the quick way");
}
