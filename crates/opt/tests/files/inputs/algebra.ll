; The optimiser's rules apply to a function of one block, and only where they make it no longer.

define i32 @absorbs(i32 %a, i32 %b) {
  %or = or i32 %a, %b
  %and = and i32 %or, %a
  ret i32 %and
}

define i32 @cancels(i32 %a, i32 %b, i32 %c) {
  %left = add i32 %a, %b
  %right = add i32 %c, %a
  %difference = sub i32 %left, %right
  ret i32 %difference
}

define float @times_one(float %x) #0 {
  %product = fmul fast float %x, 1.0
  ret float %product
}

; This one flushes a denormal, and so it stays.
define float @times_one_exactly(float %x) #0 {
  %product = fmul float %x, 1.0
  ret float %product
}

define i32 @swizzles(i32 %lane) {
  %bit = and i32 %lane, 32
  %is_clear = icmp eq i32 %bit, 0
  %row = select i1 %is_clear, i32 0, i32 512
  %column = urem i32 %lane, 32
  %offset = xor i32 %row, %column
  ret i32 %offset
}

; The first difference has another user, and the second has none.
define i32 @negates(i32 %a, i32 %b, i32 %c) {
  %shared = sub i32 %a, %b
  %first = sub i32 0, %shared
  %alone = sub i32 %a, %c
  %second = sub i32 0, %alone
  %both = xor i32 %first, %second
  %all = xor i32 %both, %shared
  ret i32 %all
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
