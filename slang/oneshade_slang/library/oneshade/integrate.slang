// Fills albedo tables.
import oneshade;
__exported import oneshade.albedo;

// Fills the terms' fields from their numbers. Python declares one for each table.
interface IFacets
{
    associatedtype D : IDistribution;
    associatedtype G : IMasking;

    static Microfacets<D, G> load<R : IRows>(R inputs);
};

// One cell of `facets.table`, counted without the means.
float4 integrate_cell<D : IDistribution, G : IMasking>(Microfacets<D, G> given, int index)
{
    var facets = given;
    let counts = int4(int2(facets.table.views), int2(facets.table.surfaces));
    let cell = index / int4(1, counts.x, counts.x * counts.y, counts.x * counts.y * counts.z) % counts;
    let place = float4(cell) / float4(max(counts - 1, 1));
    let v = AlbedoTable.view_at(place.xy);
    facets.prepare(AlbedoTable.surface_at(place.zw));

    let count = counts.y > 1 ? 233 : 987;
    var sums = float4(0);
    for (int i = 0; i < count; i++)
    {
        // The rare steep facets are the ones that lose light, so they get more than their share of samples.
        let u = lattice(i, count);
        let h = sample_ggx_vndf(v, facets.alpha, float2(u.x, 1 - square(u.y)));
        let l = mirror(v, h);
        let c = saturate(dot(v, h));
        if (l.z > 0)
        {
            let weight = 2 * u.y * facets.eval(v, l, h) * l.z / pdf_ggx_vndf(v, h, facets.alpha);
            sums += weight * float4(1, pow5(1 - c), sqrt(sqrt(c)), sqrt(c));
        }
    }
    // Mismatched terms can make light. They are shown as they are, with nothing added or taken.
    let albedo = sums.x / count;
    let mean = sums.yzw / max(sums.x, 1e-20);
    let kept = clamp(albedo, 1e-4, 1);
    return float4(1 - kept, kept * mean.x, mean.y, sqrt(max(mean.z - square(mean.y), 0)));
}
