// A measured BRDF, in either of two layouts. Both are sampled through a table of half vectors for each view.
import oneshade_shading.measured.warp;

// The share of samples that follow the cosine, so that none of the BRDF lies where no sample goes.
static const float COSINE_SHARE = 0.05;

// The angle from +x, from -PI to PI. Drivers differ on the angle of zero.
float azimuth_of(float2 w) { return atan2(w.y, select(all(w == 0), 1.0, w.x)); }

// The angle from +z. Unlike acos, this keeps its digits near the pole.
float elevation_of(float3 w) { return atan2(length(w.xy), w.z); }

// A direction's place in the unit square, which gives more room to those near the normal.
float2 place_of(float3 w) { return float2(sqrt(elevation_of(w) * (2 / PI)), azimuth_of(w.xy) / (2 * PI) + 0.5); }

float3 direction_of(float2 place)
{
    let elevation = square(place.x) * (PI / 2);
    let azimuth = (2 * place.y - 1) * PI;
    return float3(sin(elevation) * float2(cos(azimuth), sin(azimuth)), cos(elevation));
}

struct Measured : IMaterial, IBrdf
{
    [Feature] Table1D albedo;  // Head on. It is the base colour, for outputs and for other modes.

    // The views that `half_vectors`, `brightness` and `colors` have a slice for.
    [Feature] Table1D elevations;
    [Feature] Table1D azimuths;  // Only if it is anisotropic.
    [Feature] Table3D half_vectors;  // A Warp.

    // Dupuy and Jakob 2018, "An Adaptive Parameterization for Efficient Material Acquisition and Rendering".
    // The first two are indexed by the numbers that `half_vectors` turns into a half vector.
    [Feature] Table3D colors;
    [Feature] Table3D brightness;  // A Warp.
    [Feature] Table2D ndf;
    [Feature] Table2D projected_area;

    // Rusinkiewicz 1998, as MERL tabulates it. Alpha is 1 where there is a measurement, and 0 elsewhere.
    [Feature] Table3D half_difference;

    View view;
    float2x2 to_measured;  // By the surface's symmetries, to a frame in which this view was measured.
    float area;

    bool has_data() { return half_vectors.size.x > 1; }
    bool is_adaptive() { return colors.size.x > 1; }

    void describe(inout Surface s) { s.base_color = has_data() ? albedo.load(0).rgb : float3(0.5); }

    [mutating]
    override void prepare(Surface s, float3 v)
    {
        view.anisotropic = azimuths.size > 1;
        view.elevations = elevations.size;
        view.elevation = Bracket.among(elevations, elevation_of(v));
        view.azimuth = { 0, 0 };
        var place = place_of(v);
        if (view.anisotropic)
        {
            // Views are measured all round, or over the half with y < 0, or over the quarter with x < 0 too.
            let parts = round(2 * PI / (azimuths.load(azimuths.size - 1).x - azimuths.load(0).x));
            let flip = select(parts >= 2 && float2(select(parts >= 4, v.x, v.y), v.y) > 0, -1.0, 1.0);
            to_measured = float2x2(flip.x, 0, 0, flip.y);
            let turned = azimuth_of(v.xy * flip);
            let azimuth = select(parts >= 2, -abs(turned), turned);
            view.azimuth = Bracket.among(azimuths, azimuth);
            place.y = azimuth / (2 * PI) + 0.5;
        }
        else
        {
            let toward = select(bool2(dot(v.xy, v.xy) > 1e-20), unit(float3(v.xy, 0)).xy, float2(1, 0));
            to_measured = float2x2(toward.x, toward.y, -toward.y, toward.x);
        }
        area = projected_area.sample(on_nodes(place, projected_area.size)).x;
    }

    float3 eval(Surface s, float3 v, float3 l)
    {
        let h = unit(v + l);
        if (is_adaptive())
        {
            let place = place_of_half(h);
            let color = view.sample(colors, Warp(half_vectors, view).numbers_of(place)).rgb;
            return color * ndf.sample(on_nodes(place, ndf.size)).x / max(4 * area, 1e-9);
        }
        if (half_difference.size.x > 1)
        {
            let around = Frame.around(h, float3(select(bool2(dot(h.xy, h.xy) > 1e-20), h.xy, float2(1, 0)), 0));
            let d = around.to_local(l);
            let value = half_difference.sample(frac(azimuth_of(d.xy) / PI), elevation_of(d) * (2 / PI), place_of(h).x);
            return value.rgb / max(value.a, 1e-9) * l.z;
        }
        return s.base_color * l.z / PI;
    }

    override float3 sample(Surface s, float3 v, float3 u)
    {
        if (!has_data())
            return sample_cosine(u.xy);
        var numbers = u.xy;
        if (is_adaptive())
            numbers = Warp(brightness, view).place_of(numbers);
        let h = direction_of(Warp(half_vectors, view).place_of(numbers));
        let l = mirror(v, unit(float3(mul(h.xy, to_measured), h.z)));
        return select(bool3(u.z < COSINE_SHARE), sample_cosine(u.xy), l);
    }

    override float pdf(Surface s, float3 v, float3 l)
    {
        if (!has_data())
            return l.z / PI;
        let h = unit(v + l);
        let place = place_of_half(h);
        let warp = Warp(half_vectors, view);
        var density = warp.density(place);
        if (is_adaptive())
            density *= Warp(brightness, view).density(warp.numbers_of(place));
        // Steradians of l for each unit of the square's area.
        let spread = 4 * dot(v, h) * 2 * square(PI) * place.x * length(h.xy);
        return lerp(density / max(spread, 1e-12), l.z / PI, COSINE_SHARE);
    }

    float2 place_of_half(float3 h) { return place_of(float3(mul(to_measured, h.xy), h.z)); }
};
