// Directions in a plane, each a golden angle from the last. Taps along them fill a disc evenly (Vogel 1979).
import oneshade;

// From 0 to 1, by integer arithmetic, and so the same on every device. An even sequence would beat with the spiral in streaks.
float dither(float2 pixel)
{
    let xy = uint2(int2(pixel));
    let even = xy.x * 0xc13fa9a9u + xy.y * 0x91e10da5u;
    return float(int(((even ^ (even >> 15)) * 0x846ca68bu) >> 8)) / (1 << 24);
}

struct Spiral
{
    static const float2 GOLDEN_TURN = { -0.7373689, 0.6754903 };

    float2 direction;

    // Each pixel starts elsewhere, which turns the steps between taps into a fine grain.
    __init(float2 pixel) { direction = direction_at(0, dither(pixel)).xy; }

    // A place on the rim of a disc, or else of a square, and in z the area that it stands for.
    [mutating]
    float3 next(bool is_round = true)
    {
        direction = direction.x * GOLDEN_TURN + direction.y * float2(-GOLDEN_TURN.y, GOLDEN_TURN.x);
        let stretch = select(is_round, 1.0, 1 / max(abs(direction.x), abs(direction.y)));
        return float3(direction * stretch, square(stretch));
    }
};
