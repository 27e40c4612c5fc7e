// The two integrals that tie a microfacet distribution and its masking to the surface that they make up.
import oneshade.specimen;
import chart;

extern struct FacetTerms : IFacetTerms;

// Along one line of the grid: the area of the facets that face v, and of those that v sees.
// It sums the steps from `part.x` to before `part.y`.
float2 facet_areas(Specimen specimen, float3 v, Grid grid, int line, int2 part)
{
    Surface s;
    FacetTerms.D distribution;
    FacetTerms.G masking;
    FacetTerms.load(specimen, v, s, distribution, masking);
    let alpha = distribution.alpha(s);
    let chart = Chart(v, true);

    float azimuth_rate;
    let heading = chart.heading((line + 0.5) / grid.lines, azimuth_rate);
    var seen = 0.0;
    for (int step = part.x; step < min(part.y, grid.steps); step++)
    {
        float rate;
        let h = chart.half_vector(heading, (step + 0.5) / grid.steps, rate);
        seen += rate * dot(v, h) * distribution.eval(h, alpha);
    }
    seen *= azimuth_rate / (grid.lines * grid.steps * v.z);

    // Light from straight above is never shadowed, which leaves the masking of v alone.
    let unmasked = 4 * v.z * masking.visibility(v, float3(0, 0, 1), alpha);
    return float2(seen, seen * unmasked);
}
