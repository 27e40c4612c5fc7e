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

struct Surveyed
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

// `w` is the direction l, or the uniform numbers to draw it from. A direction is always given as its image on
// the eye's side of the surface, and is measured there if `side` is 1, or behind if it is -1.
Surveyed survey(
    Specimen specimen, float3 v, float4 w, float side, int inside, Operation operation, Grid grid, int cell, int first_step)
{
    let point = specimen.seen_from(v, inside != 0);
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
    let points = grid.bands * grid.steps;
    let first = cell % grid.bands * grid.steps;
    // A refracted lobe can end in a step, so lines are staggered to keep it from falling alike in all.
    let offset = select(index_ratio != 1, lattice(cell / grid.bands, 1).x, 0.5);
    var value = float3(0);
    var density = 0.0;
    for (int step = first_step; step < grid.steps; step++)
    {
        var weight = 1.0;
        if (operation == Operation.Integrate)
        {
            let h = chart.half_vector(heading, (first + step + offset) / points, weight);
            l = reflect(-chart.v, h);
            weight *= 4 * dot(chart.v, h) * azimuth_rate / (grid.lines * points);
        }
        if (v.z > 0 && l.z > 0)
        {
            let here = point.bsdf.eval_pdf(float3(l.xy, side * l.z));
            value += weight * here.value;
            density += weight * here.density;
        }
        if (AVOID_LOOPS)
            break;
    }
    return { value, density, point.frame.to_world(l), chart.locate(unit(chart.v + l)), float(behind), index_ratio };
}
