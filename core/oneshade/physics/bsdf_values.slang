// All that can be asked of a BSDF, in one function that calls each of its methods once, since compiling is
// most of what a check costs. A single direction is an integral of one step.
import oneshade.specimen;
import oneshade.workarounds;
import chart;

enum Operation
{
    Evaluate,
    Sample,
    Integrate,
};

struct BsdfValues
{
    float3 value;
    float density;
    float3 direction;
    float2 place;
    float through;  // 1 if a sample lies behind the surface.
    float index_ratio;
};

// The chart for one side. Behind a solid's boundary, it is centred on where a smooth one bends v.
Chart chart_of(float3 v, bool behind, float index_ratio)
{
    let across = v.xy * min(1 / index_ratio, 0.999 * rsqrt(dot(v.xy, v.xy) + 1e-12));
    return Chart(select(bool3(behind && index_ratio != 1), float3(across, sqrt(1 - dot(across, across))), v), false);
}

// Of the light from l, the shares that the base's chart and a tilted coat's integrate. Each has its own peak.
float2 chart_shares(float3 v, float3 l, float3 coat_normal)
{
    let h = unit(v + l);
    let away = float2(dot(h - coat_normal, h - coat_normal), dot(h.xy, h.xy));
    let claims = away * away * max(float2(l.z, dot(l, coat_normal)), 0);
    return claims / (claims.x + claims.y + 1e-30);
}

// `w` is the direction l, or the uniform numbers to draw it from. A direction is always given as its image on
// the eye's side of the surface, and is measured there if `side` is 1, or behind if it is -1.
// Of an integral, it sums the steps from `part.x` to before `part.y`.
BsdfValues bsdf_values(
    Specimen specimen, float3 v, float4 w, float side, int inside, int upright, Operation operation, Grid grid, int cell, int2 part)
{
    let point = specimen.seen_from(v, inside != 0, upright != 0);
    let index_ratio = point.surface.index_ratio;

    var l = point.frame.to_local(as_direction(w.xyz));
    var behind = side < 0;
    if (operation == Operation.Sample)
    {
        let drawn = point.bsdf.sample(w);
        behind = drawn.lobe == LobeKind.Transmission;
        l = drawn.direction * float3(1, 1, behind ? -1 : 1);
    }
    let chart = chart_of(point.v, behind, index_ratio);

    float azimuth_rate;
    let heading = chart.heading((cell / grid.bands + 0.5) / grid.lines, azimuth_rate);

    // A coat with a normal of its own has its highlight elsewhere, and so a second chart.
    let coat_normal = point.surface.clearcoat_normal;
    let tilted = point.surface.clearcoat > 0 && coat_normal.z < 1 && and(operation == Operation.Integrate, side > 0);
    let coat = Frame.around(coat_normal, select(bool3(abs(coat_normal.x) < 0.9), float3(1, 0, 0), float3(0, 1, 0)));
    let over_coat = coat.to_local(point.v);
    let coat_chart = Chart(float3(over_coat.xy, max(abs(over_coat.z), MIN_VIEW_COSINE)), false);
    float coat_rate;
    let coat_heading = coat_chart.heading((cell / grid.bands + 0.5) / grid.lines, coat_rate);

    let points = grid.bands * grid.steps;
    let first = cell % grid.bands * grid.steps;
    // A refracted lobe can end in a step, so lines are staggered to keep it from falling alike in all.
    let offset = select(index_ratio != 1, lattice(cell / grid.bands, 1).x, 0.5);
    var value = float3(0);
    var density = 0.0;
    let end = min(select(tilted, 2, 1) * grid.steps, part.y);
    for (int step = part.x; step < end; step++)
    {
        var weight = 1.0;
        if (operation == Operation.Integrate)
        {
            let second = tilted && step >= grid.steps;
            let own = Chart(select(bool3(second), coat_chart.v, chart.v), false);
            let along = first + select(second, step - grid.steps, step) + offset;
            let h = own.half_vector(select(bool2(second), coat_heading, heading), along / points, weight);
            l = reflect(-own.v, h);
            weight *= 4 * dot(own.v, h) * select(second, coat_rate, azimuth_rate) / (grid.lines * points);
            l = select(bool3(second), coat.to_world(l), l);
            let shares = chart_shares(point.v, l, coat_normal);
            weight *= select(tilted, select(second, shares.y, shares.x), 1.0);
        }
        let toward = float3(l.xy, side * l.z);
        if (and(v.z > 0, select(point.bsdf.overhangs(toward), side > 0, l.z > 0)))
        {
            let here = point.bsdf.eval_pdf(toward);
            value += weight * here.value;
            density += weight * here.density;
        }
        if (AVOID_LOOPS)
            break;
    }
    return { value, density, point.frame.to_world(l), chart.locate(unit(chart.v + l)), float(behind), index_ratio };
}
