// The directional albedo of a microfacet lobe: fitted for GGX, and from a table for any other.
import oneshade;
import oneshade.default_terms;
import oneshade.fits;

// What one bounce does to the light from some direction, with F = 1.
struct Albedo
{
    float loss;     // 1 - E.
    float schlick;  // The split sum's B: E weighted by (1 - c)^5.
    float middle;   // Over the lobe, the mean of the fourth root of c = v.h, which is nearly normal,
    float spread;   // and its standard deviation.

    static Albedo of(float4 cell) { return { cell.x, cell.y, cell.z, cell.w }; }

    // Three fourth roots of c that stand for the lobe: Gauss's rule for a normal distribution, skewed as a grazing lobe is.
    float node(int i) { return middle + float3(-1.5, 0, 2)[i] * spread; }
    static float weight(int i) { return float3(4, 14, 3)[i] / 21; }
};

// Isotropic height-correlated GGX at one roughness, as polynomials in alpha / (alpha + mu).
struct GgxAlbedo
{
    float roughness;
    float2 wide_loss;
    float3 grazing_loss;
    float4 root;
    float root_slope;

    [mutating]
    void prepare(float r)
    {
        let alpha = r * r;
        roughness = r;
        wide_loss = mul(GGX_WIDE_LOSS, powers(alpha)) * float2(alpha * alpha, alpha);
        grazing_loss = mul(GGX_GRAZING_LOSS, powers(alpha));
        root = mul(GGX_SCHLICK_ROOT, powers(r));
        root_slope = dot(GGX_SCHLICK_SLOPE, powers(r));
    }

    Albedo at(float mu)
    {
        let alpha = square(roughness);
        let s = alpha / (alpha + mu);
        let loss = (1 - s) * (wide_loss.x + s * cubic(float4(wide_loss.y, grazing_loss), s));
        let basis = float4(1, s, s * s, s * s * s) * sqrt(sqrt(alpha + mu));
        return {
            max(loss, 0),
            pow5(cubic(root, s) + root_slope * mu),
            dot(basis, mul(GGX_MIDDLE, powers(roughness))),
            dot(basis, mul(GGX_SPREAD, powers(roughness)))
        };
    }

    // Of the fit, not of GGX, so that the fit's errors do not add up in a furnace.
    Albedo mean()
    {
        let r = roughness;
        let loss = cubic(GGX_MEAN_LOSS[0], r) + square(r * r) * cubic(GGX_MEAN_LOSS[1], r);
        let schlick = cubic(GGX_MEAN_SCHLICK[0], r) + square(r * r) * cubic(GGX_MEAN_SCHLICK[1], r);
        return { r * r * r * loss, schlick, cubic(GGX_MEAN_MIDDLE, r), 0 };
    }
};

// A cell is an Albedo in four 16-bit fractions, the first of which is the square root of the loss.
// Its words are read apart, since with Schlick's Fresnel term the second is never used.
float4 read_cell(int index)
{
    let words = uint2(table_store::word(2 * index), table_store::word(2 * index + 1));
    let cell = float4(int4(uint4(words & 0xFFFF, words >> 16).xzyw)) * (1.0 / 0xFFFF);
    return float4(cell.x * cell.x, cell.yzw);
}

// Linear interpolation on a grid of triangles, which takes a read fewer than squares do.
struct Corners
{
    int3 cells;
    float3 weights;  // With one row, the middle one is zero.

    // `place` goes from 0 to 1.
    static Corners around(float2 place, float2 counts)
    {
        let position = place * (counts - 1);
        let first = floor(max(min(position, counts - 2), 0));
        let share = position - first;
        let row = counts.y > 1 ? counts.x : 0;
        let low = min(share.x, share.y);
        let high = max(share.x, share.y);
        let cells = first.x + first.y * row + float3(0, row + 1, share.x >= share.y ? 1 : row);
        return { int3(cells), float3(1 - high, low, high - low) };
    }
};

// Where a table is in the store. Python fills in every field of this type, or leaves it at zero for
// isotropic GGX. Cells run through cosines, then azimuths; their mean follows; then come the same
// for each roughness, and all of that for each anisotropy. An isotropic table has one of the second and last.
struct AlbedoTable
{
    float start;      // In the store's cells, each of which holds two of these.
    float2 views;     // How many cosines and azimuths.
    float2 surfaces;  // How many roughnesses and anisotropies.

    int mean() { return int(views.x * views.y); }

    // Views crowd toward the horizon and toward the bitangent, where albedo changes fastest.
    static float2 place_of(float3 w)
    {
        return sqrt(saturate(float2(w.z, abs(w.x) * rsqrt(dot(w.xy, w.xy) + 1e-12))));
    }

    // Surfaces crowd toward the smooth and the isotropic.
    static float2 place_of(Surface s)
    {
        let share = saturate(float2((s.roughness - MIN_ROUGHNESS) / (1 - MIN_ROUGHNESS), s.anisotropy));
        return 2 * share / (1 + share);
    }

    static Surface surface_at(float2 place)
    {
        let share = place / (2 - place);
        var s = Surface();
        s.roughness = lerp(MIN_ROUGHNESS, 1, share.x);
        s.anisotropy = share.y;
        return s;
    }

    static float3 view_at(float2 place)
    {
        let z = max(square(place.x), MIN_VIEW_COSINE);
        let x = square(place.y);
        return float3(sqrt(1 - z * z) * float2(x, sqrt(1 - x * x)), z);
    }
};

// On an AlbedoTable: the distribution and masking that need none while they are isotropic.
[__AttributeUsage(_AttributeTargets.Var)]
struct FittedAttribute { string terms; };

// A distribution and its masking, with the albedo that follows from them.
struct Microfacets<D : IDistribution, G : IMasking>
{
    D distribution;
    G masking;
    [Fitted("Ggx, SmithGgxCorrelated")] AlbedoTable table;

    float2 alpha;
    bool isotropic;  // Drivers fold this to a constant, but not a comparison of the two widths.
    GgxAlbedo fit;
    Corners surfaces;

    [mutating]
    void prepare(Surface s)
    {
        alpha = distribution.alpha(s);
        isotropic = s.anisotropy == 0;
        fit.prepare(s.roughness);
        surfaces = Corners.around(AlbedoTable.place_of(s), table.surfaces);
    }

    // True of isotropic, height-correlated GGX, which needs no table.
    bool is_fitted() { return table.views.x == 0; }

    // D V, without Fresnel.
    float eval(float3 v, float3 l, float3 h)
    {
        if (D is Ggx && G is SmithGgxCorrelated && is_fitted() && isotropic)
            return DV_GGX(v, l, alpha.x);
        return distribution.eval(h, alpha) * masking.visibility(v, l, alpha);
    }

    Albedo albedo(float3 w)
    {
        if (is_fitted())
            return fit.at(w.z);
        let views = Corners.around(AlbedoTable.place_of(w), table.views);
        var sum = views.weights.x * of_view(views.cells.x) + views.weights.z * of_view(views.cells.z);
        if (table.views.y > 1)
            sum += views.weights.y * of_view(views.cells.y);
        return Albedo.of(sum);
    }

    Albedo mean_albedo()
    {
        if (is_fitted())
            return fit.mean();
        return Albedo.of(of_view(table.mean()));
    }

    float4 of_view(int view)
    {
        let cells = 2 * int(table.start) + view + (table.mean() + 1) * surfaces.cells;
        var sum = surfaces.weights.x * read_cell(cells.x) + surfaces.weights.z * read_cell(cells.z);
        if (table.surfaces.y > 1)
            sum += surfaces.weights.y * read_cell(cells.y);
        return sum;
    }
};
