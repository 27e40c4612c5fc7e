// Between directions and an equirectangular image: u = 0.5 + atan2(z, x) / 2 PI, v = acos(y) / PI.
// Drivers' own trigonometry is off by up to 2e-4, a quarter of an 8K texel, so it is spelt out here.
import oneshade.math;

// The sine of an angle in turns, by its Taylor series over a quarter turn.
float sin_turns(float turns)
{
    let near = turns - floor(turns + 0.5);
    let x = 2 * PI * select(abs(near) > 0.25, select(near > 0, 0.5, -0.5) - near, near);
    let s = x * x;
    return x * (1 + s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880 - s / 39916800)))));
}

// atan2(y, x) in turns (Abramowitz and Stegun 4.4.49).
float atan2_turns(float y, float x)
{
    let t = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30);
    let s = t * t;
    let high = cubic(float4(-0.0752896400, 0.0429096138, -0.0161657367, 0.0028662257), s);
    let low = cubic(float4(-0.3333314528, 0.1999355085, -0.1420889944, 0.1065626393), s);
    let eighth = t * (1 + s * (low + square(s * s) * high)) / (2 * PI);
    let quarter = select(abs(y) > abs(x), 0.25 - eighth, eighth);
    return select(x < 0, 0.5 - quarter, quarter) * select(y < 0, -1.0, 1.0);
}

// The direction need not be of unit length.
float2 equirect_uv(float3 direction)
{
    return float2(0.5 + atan2_turns(direction.z, direction.x), 2 * atan2_turns(length(direction.xz), direction.y));
}

// A unit of uv area there covers 2 PI^2 length(direction.xz) steradians.
float3 equirect_direction(float2 uv)
{
    let across = sin_turns(0.5 * uv.y);
    return float3(across * sin_turns(uv.x - 0.25), sin_turns(0.25 - 0.5 * uv.y), across * sin_turns(uv.x - 0.5));
}

// Turns right-handed about +y, by the angle whose cosine and sine are `turn`. An environment's
// rotation takes its image's directions to the world's; `unturned` takes them back.
float3 turned(float3 d, float2 turn) { return float3(turn.x * d.x + turn.y * d.z, d.y, turn.x * d.z - turn.y * d.x); }

float3 unturned(float3 d, float2 turn) { return turned(d, float2(turn.x, -turn.y)); }

// Of four texels, row by row, from the weight of the second column and row.
float4 bilinear_shares(float2 t) { return float4(1 - t.x, t.x, 1 - t.x, t.x) * float4(1 - t.y, 1 - t.y, t.y, t.y); }

// The four texels to blend for a bilinear look-up. Columns wrap around, and rows stop at the poles.
struct EquirectTexels
{
    int2 first;
    int2 second;
    float2 blend;  // The weight of the second column and row.

    __init(float2 uv, int2 size)
    {
        let place = uv * float2(size) - 0.5;
        let corner = int2(floor(place));
        first = int2(select(corner.x < 0, size.x - 1, corner.x), max(corner.y, 0));
        second = int2(select(corner.x + 1 >= size.x, 0, corner.x + 1), min(corner.y + 1, size.y - 1));
        blend = place - floor(place);
    }
};
