// Shows NaN and infinity that a frame would hide, by clamping them or by making them black.
// What a plugin returns goes through `checked`, and what a shader writes through `marked`.
// Conformance turns this on. In any other frame, both are gone from the shader.

extern static const bool CHECKS_FINITE = false;

// The mark is infinite in red. As bytes, it is a transparent pink that no picture has.
static const int MARK_GREEN = 77;
static const int MARK_BLUE = 201;

static const uint EXPONENT_BITS = 0x7f800000;  // All are set in NaN and in infinity.
static uint largest_exponent = 0;  // Of all that this pixel or thread has checked.

// Takes floats, or a struct of floats and bools. Bits are tested, since a driver may assume that floats are finite.
[ForceInline]
T checked<T>(T value)
{
    if (CHECKS_FINITE)
    {
        let words = reinterpret<uint[sizeof(T) / 4], T>(value);
        [ForceUnroll]
        for (int i = 0; i < sizeof(T) / 4; i++)
            largest_exponent = max(largest_exponent, words[i] & EXPONENT_BITS);
    }
    return value;
}

// The same for a texel of an image, which may hold the mark as bytes.
[ForceInline]
float4 checked_texel(float4 texel)
{
    if (CHECKS_FINITE)
    {
        let is_mark = all(abs(255 * texel - float4(255, MARK_GREEN, MARK_BLUE, 0)) < 0.01);
        largest_exponent = select(is_mark, EXPONENT_BITS, largest_exponent);
    }
    return checked(texel);
}

// The value, or the mark if it or anything that was checked before it is not finite.
[ForceInline]
float4 marked(float4 value)
{
    if (!CHECKS_FINITE)
        return value;
    checked(value);
    let mark = float4(asfloat(largest_exponent), MARK_GREEN / 255.0, MARK_BLUE / 255.0, 0);
    return select(bool4(largest_exponent == EXPONENT_BITS), mark, value);
}

[ForceInline]
uint checks_so_far() { return CHECKS_FINITE ? largest_exponent : 0; }

// Forgets what has been checked since `checks_so_far`, if its results are `unused`.
[ForceInline]
void undo_checks(uint so_far, bool unused)
{
    if (CHECKS_FINITE)
        largest_exponent = select(unused, so_far, largest_exponent);
}
