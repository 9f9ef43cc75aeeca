R"table(
# One section for each model_type, with the defaults that transformers 5.17 gives it. traits.inc
# describes the language, and tests/workload/model_sizes.py checks each against transformers.
#
# @shape = [layers, hidden, heads, key-value heads, head size, MLP, vocabulary, context, tied]
# Where transformers states no longest context, the one here is assumed. Where it never ties the
# embeddings, $tied_embeddings is false whatever the file says.

# ---- Attention and one MLP in every layer

# Many models call themselves llama and add to it, so it is read as warily as a file with no name.
[llama llava : plain] @shape = [32, 4096, 32, null, null, 11008, 32000, 2048, false]
$gated = @known_act && true; @window = null; $kv_heads = num_key_value_heads
[apertus : decoder] @shape = [32, 4096, 32, null, null, 14336, 131072, 65536, false]
$gated = false
[arcee : decoder] @shape = [32, 2560, 32, null, null, 18432, 32000, 4096, false]
$gated = false
[bitnet : decoder] @shape = [30, 2560, 20, 5, null, 6912, 128256, 2048, false]
@vectors = 1; @small = @ffn
[chameleon : decoder] @shape = [32, 4096, 32, 32, null, 11008, 65536, 4096, false]
[cohere : decoder] @shape = [40, 8192, 64, null, null, 22528, 256000, 8192, true]
[diffllama : decoder] @shape = [16, 2048, 32, null, null, 8192, 32000, 2048, false]
[emu3_text_model emu3 : decoder] @shape = [32, 4096, 32, 8, null, 14336, 184622, 9216, false]
[ernie4_5 : decoder] @shape = [18, 1024, 16, 2, 128, 3072, 103424, 131072, true]
@qkv_bias = use_bias; @mlp_bias = use_bias
[gemma : decoder] @shape = [28, 3072, 16, 16, 256, 24576, 256000, 8192, true]
[glm glm4 : decoder] @shape = [40, 4096, 32, 2, 128, 13696, 151552, 131072, false]
attention_bias = true; @out_bias = false
[glm4v_text glm4v : glm] @shape = [40, 4096, 32, 2, null, 13696, 151552, 32768, false]
[granite hyperclovax : decoder] @shape = [32, 4096, 32, null, null, 11008, 32000, 2048, false]
[helium : decoder] @shape = [24, 2560, 20, 20, 128, 7040, 48000, 4096, false]
[hunyuan_v1_dense : decoder] @shape = [32, 4096, 32, null, null, 11008, 290943, 2048, false]
@marker_words = null
[jais2 : classic] @shape = [32, 3328, 26, null, null, 26624, 150272, 8192, false]
attention_bias = true; mlp_bias = true; @positions = 0
@qkv_bias = attention_bias; @mlp_bias = mlp_bias
[minicpm3 : decoder latent] @shape = [62, 2560, 40, 40, null, 6400, 73448, 32768, true]
@latent = [256, 768, 64, 32, null]; $value_size = v_head_dim ?? floor($hidden / $heads)
[mllama_text_model mllama : decoder] @shape = [40, 4096, 32, 8, null, 14336, 128256, 131072, false]
$outer_parameters = 8 * $hidden; $tied_embeddings = false
[nanochat : decoder] @shape = [12, 768, 6, null, null, 8192, 50304, 2048, false]
$gated = false
[nemotron : decoder] @shape = [32, 6144, 48, null, null, 24576, 256000, 4096, false]
$gated = false; @vectors = 2
[olmo olmo2 : decoder] @shape = [32, 4096, 32, null, null, 11008, 50304, 2048, false]
[seed_oss : decoder] @shape = [64, 4096, 80, 8, 128, 27648, 155136, 524288, false]
attention_bias = true; @out_bias = attention_out_bias
[stablelm : decoder] @shape = [32, 2560, 32, 32, null, 6912, 50304, 4096, false]
@qkv_bias = use_qkv_bias; @out_bias = false; @vectors = 2
[youtu : decoder latent] @shape = [32, 2048, 16, 16, null, 6144, 128256, 131072, true]
@latent = [512, 1536, 128, 64, 128]
[cpmant : decoder] @shape = [48, 4096, 32, null, 128, 10240, 30720, 2048, true]
prompt_types = 32; prompt_length = 32; segment_types = 32; $tied_embeddings = false
$outer_parameters = (prompt_types * prompt_length + segment_types) * $hidden
[hrm_text : decoder] @shape = [16, 1536, 12, null, 128, 4096, 151808, 2048, false]
H_cycles = 2; L_cycles = 3; @stack = num_layers_per_stack ?? num_hidden_layers
$layers = @stack * H_cycles * (L_cycles + 1); $tied_weights = layer >= 2 * @stack || null
$attention_gate = true; $kv_heads = null

# The layers of NVIDIA's searched models differ one by one. transformers cannot build them.
[nemotron-nas deci : decoder] @shape = [null, null, null, null, null, null, null, null, false]
@block = each(block_configs ?? refuse("has no block_configs", "give the model as keys"))
@attends = !@block.attention.no_op && !@block.attention.replace_with_linear
@has_mlp = !@block.ffn.no_op && !@block.ffn.replace_with_linear
$attention = @attends ? null : false; $mlp = @has_mlp ? null : "none"
$kv_heads = @attends ? $heads / @block.attention.n_heads_in_group : null
$window = @block.attention.window_length
$ffn = !@has_mlp ? null : @block.ffn.intermediate_size
  ?? 256 * ceil(floor(2 * @block.ffn.ffn_mult * $hidden / 3) / 256)
@weights = ((@block.attention.replace_with_linear ? 1 : 0)
  + (@block.ffn.replace_with_linear ? 1 : 0)) * @square

# ---- Sliding windows

[cohere2 : decoder last_of_n_global] @shape = [40, 8192, 64, null, null, 22528, 256000, 8192, true]
[cohere_compass_text : cohere2] @usually_local = false
[cwm : decoder first_of_n_global] @shape = [64, 6144, 48, 8, 128, 21504, 128256, 131072, false]
sliding_window = 8192
[doge : decoder window] @shape = [32, 1024, 8, null, null, 2048, 32768, 2048, false]
num_experts = 16384; num_experts_per_tok = 64; @marker_words = null
@weights = @kv * @kv * @head
  + (is_moe ? 2 * (floor(sqrt(num_experts)) + num_experts_per_tok) * $hidden : 0)
$idle_parameters = is_moe ? 2 * (num_experts - num_experts_per_tok) * $hidden : null
[exaone4 : decoder last_of_n_global] @shape = [32, 4096, 32, 32, null, 16384, 102400, 2048, false]
@usually_local = len(sliding_window_pattern)
  ? sliding_window_pattern[layer % len(sliding_window_pattern)] == "l"
  : (layer + 1) % sliding_window_pattern
[granite_swa : decoder first_of_n_global] @shape = [24, 2560, 20, 4, null, 8192, 100352, 8192, true]
sliding_window = 128
[mistral ministral : decoder window] @shape = [32, 4096, 32, 8, null, 14336, 32000, 131072, false]
sliding_window = 4096
[ministral3 : decoder window] @shape = [34, 4096, 32, 8, 128, 14336, 131072, 262144, false]
[modernbert-decoder : decoder first_of_n_global]
@shape = [22, 768, 12, null, null, 1152, 50368, 8192, true]
global_attn_every_n_layers = 3; local_attention = 128; @window = floor((local_attention ?? 0) / 2)
$outer_weights = @square; $outer_parameters = decoder_bias == false ? null : $vocabulary
[moshi : decoder window] @shape = [32, 4096, 32, null, null, 22528, 32000, 3000, false]
sliding_window = 3000; $ffn = floor(intermediate_size / 2); $outer_parameters = $hidden
$tied_embeddings = false
[olmo3 : decoder last_of_n_global] @shape = [32, 4096, 32, null, null, 11008, 50304, 2048, false]
@vectors = 2
[phi3 : decoder window] @shape = [32, 3072, 32, null, null, 8192, 32064, 4096, false]
[phi4_multimodal : phi3] @shape = [32, 3072, 32, 8, null, 8192, 200064, 131072, false]
[qwen2 : decoder window_if_asked] @shape = [32, 4096, 32, 32, null, 22016, 151936, 32768, false]
@qkv_bias = true; @out_bias = false
[got_ocr2 : qwen2]
@shape = wrapper ? [32, 4096, 32, 32, null, 22016, 151936, 32768, true]
  : [24, 1024, 16, 16, null, 2816, 151860, 32768, true]
$tied_embeddings = wrapper.tie_word_embeddings ?? tie_word_embeddings ?? true
[qwen2_vl_text qwen2_5_vl_text qwen2_vl qwen2_5_vl : qwen2]
@shape = [80, 8192, 64, 8, null, 29568, 152064, 32768, false]
max_window_layers = 80
[qwen3 : decoder window_if_asked] @shape = [32, 4096, 32, 32, 128, 22016, 151936, 32768, false]
[qwen3_vl_text qwen3_vl : decoder] @shape = [32, 4096, 32, 32, 128, 22016, 151936, 128000, false]
[smollm3 : decoder window_if_asked] @shape = [36, 2048, 16, 4, null, 11008, 128256, 32768, true]
sliding_window = null; no_rope_layer_interval = 4
@usually_local = no_rope_layers ? !each(no_rope_layers) : (layer + 1) % no_rope_layer_interval == 0
[starcoder2 : classic window] @shape = [30, 3072, 24, 2, null, 12288, 49152, 4096, true]
@bias = use_bias ?? true; @positions = 0

# ---- Gemma

[gemma2 vaultgemma : decoder last_of_n_global]
@shape = [26, 2304, 8, 4, 256, 9216, 256000, 8192, true]
sliding_window_pattern = 2; @vectors = 2
[gemma3_text gemma3 : gemma2] @shape = [26, 2304, 8, 4, 256, 9216, 262208, 131072, true]
sliding_window_pattern = 6
$tied_embeddings = wrapper.tie_word_embeddings ?? tie_word_embeddings ?? true
# Later layers may use the keys and values of earlier ones, and each has its own table of words.
[gemma3n_text gemma3n : gemma3] @shape = [35, 2048, 8, 2, 256, 16384, 262400, 32768, true]
sliding_window = 512; sliding_window_pattern = 5; num_kv_shared_layers = 15
hidden_size_per_layer_input = 256; vocab_size_per_layer_input = 262144
laurel_rank = 64; altup_num_inputs = 4
@shares_kv = layer >= $layers - num_kv_shared_layers && $layers > num_kv_shared_layers
$kv_matrices = @shares_kv ? 0 : null; $ffn = each(intermediate_size)
@input = hidden_size_per_layer_input ?? 0; @small = vocab_size_per_layer_input * @input
@weights = (3 * @input + 2 * laurel_rank + altup_num_inputs) * $hidden; @vectors = 6
$outer_weights = 2 * (altup_num_inputs - 1) * @square || null
[gemma4_text gemma4 : gemma3n moe] @shape = [30, 2304, 8, 4, 256, 9216, 262144, 131072, true]
sliding_window_pattern = 6; num_kv_shared_layers = 0; global_head_dim = 512
@local = layer < $layers - 1 && (layer_types ? has(each(layer_types), "sliding") : @usually_local)
@global_sizes = !@local && per_layer_config == null
$head_size = @global_sizes ? global_head_dim : head_dim
$kv_heads = @global_sizes && attention_k_eq_v && num_global_key_value_heads || num_key_value_heads
$kv_matrices = @shares_kv ? 0 : attention_k_eq_v && !@local ? 1 : null
@shares_kv = layer >= $layers - num_kv_shared_layers
$ffn = intermediate_size
  * (use_double_wide_mlp && @shares_kv && $layers > num_kv_shared_layers ? 2 : 1)
$experts = enable_moe_block ? num_experts : null; $mlp = $experts && "both"
@weights = 3 * @input * $hidden; @vectors = 3; $outer_weights = null
[gemma4_unified_text gemma4_unified : gemma4]
@shape = [30, 2304, 8, 4, 256, 9216, 262144, 262144, true]
sliding_window = 1024; @input = 0
[gemma4_assistant : gemma4 assistant] @backbone = 1536
[gemma4_unified_assistant : gemma4_unified assistant] @backbone = 3840

# ---- Experts

[afmoe : decoder moe last_of_n_global]
@shape = [32, 2048, 16, null, 128, 6144, 200192, 16384, false]
@moe = [64, 6, 1408, 2, 1]; sliding_window = 1024; $attention_gate = true; @vectors = 2
[aria_text : decoder moe] @shape = [32, 4096, 32, null, null, 4096, 32000, 2048, false]
@moe = [8, 2, null, 2]
[cohere2_moe : cohere2 moe] @shape = [40, 8192, 64, null, 128, 22528, 256000, 8192, true]
@moe = [8, 2]; $ffn = prefix_dense_intermediate_size ?? intermediate_size
$expert_ffn = intermediate_size; prefix_dense_sliding_window_pattern = 1
@prefix = first_k_dense_replace ?? 0
@usually_local = layer < @prefix ? (layer + 1) % prefix_dense_sliding_window_pattern
  : (layer - @prefix + 1) % sliding_window_pattern
[dbrx : decoder moe] @shape = [24, 2048, 16, null, null, null, 32000, 2048, false]
$kv_heads = attn_config.kv_n_heads ?? 1; $ffn = ffn_config.ffn_hidden_size ?? 3584
$experts = ffn_config.moe_num_experts ?? 4; $active_experts = ffn_config.moe_top_k ?? 1
[dots1 : decoder moe window] @shape = [62, 4608, 32, 32, null, 10944, 152064, 2048, false]
@moe = [null, null, 1408]; sliding_window = 4096; max_window_layers = 62
@usually_local = layer >= max_window_layers
[ernie4_5_moe : ernie4_5 moe] @shape = [28, 2560, 20, 4, null, 12288, 103424, 131072, true]
@moe = [64, 6, 1536, 2, 1]; moe_layer_end_index = -1; @mlp_bias = false
@sparse = @usually_sparse && (moe_layer_end_index < 0 || layer <= moe_layer_end_index)
[exaone_moe : exaone4 moe] @moe = [64, 8, 1024, 1, 1]
[flex_olmo : decoder moe] @shape = [32, 4096, 32, null, null, 11008, 100352, 4096, false]
@moe = [7, 5]
[glm4_moe : decoder moe] @shape = [46, 4096, 96, 8, null, 10944, 151552, 131072, false]
@moe = [128, 8, 1408, 1, 1]; num_nextn_predict_layers = 1
[glm4v_moe_text glm4v_moe : decoder moe]
@shape = [46, 4096, 96, 8, null, 10944, 151424, 65536, false]
@moe = [128, 8, 1408, 1, 1]; attention_bias = true
[gpt_oss : decoder moe last_of_n_global] @shape = [36, 2880, 64, 8, 64, 2880, 201088, 131072, false]
@moe = [128, 4]; sliding_window = 128; sliding_window_pattern = 2; attention_bias = true
@expert_biases = 2 * @ffn + $hidden; @small = $active_experts * @expert_biases + $experts + $heads
$idle_parameters = max($experts - $active_experts, 0) * @expert_biases
[granitemoe granitemoeshared : granite moe] @moe = [8, 2]
[granitemoe_swa : granitemoe first_of_n_global] sliding_window = 128
[hunyuan_v1_moe : hunyuan_v1_dense moe] @moe = [1, 1]
$experts = each(num_experts); $active_experts = each(num_experts_per_tok)
$expert_ffn = null; $shared_ffn = @ffn
[hy_v3 : decoder moe] @shape = [80, 4096, 64, 8, 128, 13312, 120832, 131072, false]
@moe = [192, 8, 1536, 1, 1]
[inkling_text : decoder moe window] @shape = [66, 6144, 64, 8, 128, 24576, 201024, 131072, false]
@moe = [256, 6, 3072, 2]; sliding_window = 512; d_rel = 16; rel_extent = 1024
conv_kernel_size ~ sconv_kernel_size; conv_kernel_size = 4
swa_num_attention_heads = 64; swa_num_key_value_heads = 16; swa_head_dim = 128
@usually_local = local_layer_ids != null ? has(local_layer_ids, layer) : (layer + 1) % 6
$heads = @local ? swa_num_attention_heads : num_attention_heads
$kv_heads = @local ? swa_num_key_value_heads : num_key_value_heads
$head_size = @local ? swa_head_dim : head_dim; $ffn = dense_intermediate_size ?? intermediate_size
@weights = $hidden * $heads * d_rel + 2 * (@kv * @head + $hidden) * conv_kernel_size
@small = d_rel * (@local ? sliding_window : rel_extent)
$mtp_layers = (num_nextn_predict_layers ?? wrapper.mtp_config.num_nextn_predict_layers) || null
@mtp_length = $mtp_layers ? 1 : 0; $mlp = layer >= $layers || !@sparse ? "dense" : null
# Its queries and its output come from experts too.
[jetmoe : decoder moe] @shape = [12, 2048, null, 16, 128, 5632, 32000, 4096, true]
@moe = [8, 2]; $heads = $kv_heads * $active_experts; @weights = $experts * $hidden; @vectors = 2
$idle_parameters = max($experts - $active_experts, 0) * 2 * $hidden * @kv * @head
[laguna : decoder moe window] @shape = [40, 2048, 48, 8, 128, 8192, 100352, 131072, false]
@moe = [256, 8, 512, 0, 1]; shared_expert_intermediate_size = 512; gating = true
sliding_window = 512; @usually_local = false
$heads = each(num_attention_heads_per_layer) ?? num_attention_heads
$attention_gate = gating != true && gating != "per-head" || null
@weights = $attention_gate ? 0 : $heads * $hidden
[llama4_text llama4 : decoder moe] @shape = [48, 5120, 40, 8, 128, 8192, 202048, 131072, false]
@moe = [16, 1, null, 1]; intermediate_size_mlp = 16384
$ffn = intermediate_size_mlp; $expert_ffn = intermediate_size
@sparse = moe_layers != null ? has(moe_layers, layer) : @in_turn
attention_chunk_size = 8192; no_rope_layer_interval = 4
@local = layer_types ? has(each(layer_types), "chunked")
  : no_rope_layers ? each(no_rope_layers) : (layer + 1) % no_rope_layer_interval
$attention_chunk = attention_chunk_size && (@local ? attention_chunk_size : 0)
[mellum : decoder moe window] @shape = [28, 2304, 32, 4, 128, 7168, 98304, 131072, false]
@moe = [64, 8, 896]; sliding_window = 1024; @usually_local = false
[mimo_v2_flash : decoder moe window] @shape = [48, 4096, 64, 4, 192, 16384, 152576, 131072, false]
@moe = [256, 8, 2048, 0, 1]; sliding_window = 128; v_head_dim = 128; $value_size = v_head_dim
@usually_local = hybrid_layer_pattern ? each(hybrid_layer_pattern) : layer > 0 && (layer + 1) % 6
$kv_heads = num_key_value_heads * (@local ? 2 : 1)
[minimax_m2 : decoder moe] @shape = [62, 3072, 48, 8, 128, 1536, 200064, 196608, false]
@moe = [256, 8]
[mixtral : decoder moe window] @shape = [32, 4096, 32, 8, null, 14336, 32000, 131072, false]
@moe = [8, 2]
[olmoe : decoder moe] @shape = [16, 2048, 16, null, null, 2048, 50304, 4096, false]
@moe = [64, 8]
[phimoe : decoder moe window] @shape = [32, 4096, 32, 8, null, 6400, 32064, 131072, false]
@moe = [16, 2]; @vectors = 2
[qwen2_moe : qwen2 moe] @shape = [24, 2048, 16, 16, null, 5632, 151936, 32768, false]
@moe = [60, 4, 1408]; shared_expert_intermediate_size = 5632; @vectors = 1
@usually_local = (layer + 1) % 2 && layer < max_window_layers
[qwen3_moe : qwen3 moe] @shape = [24, 2048, 32, 4, null, 6144, 151936, 32768, false]
@moe = [128, 8, 768]; @usually_local = true
[qwen3_vl_moe_text qwen3_vl_moe : qwen3_moe]
@shape = [24, 2048, 16, 16, null, 5632, 151936, 128000, true]
@moe = [60, 4, 1408]
$tied_embeddings = wrapper.tie_word_embeddings ?? (wrapper ? null : tie_word_embeddings) ?? false
[solar_open : decoder moe] @shape = [48, 4096, 64, 8, 128, null, 196608, 131072, false]
@moe = [128, 8, 1280, 1]
[zaya : decoder moe window] @shape = [40, 2048, 8, 2, 128, null, 262272, 131072, true]
@moe = [16, 1, 2048]; @usually_local = false; router_hidden_size = 256; cca_time0 = 2; cca_time1 = 2
@weights = ($heads + @kv) * @head * (cca_time0 + @head * cca_time1) - $hidden * $experts
  + router_hidden_size * ($hidden + 2 * router_hidden_size + $experts + 1)
@vectors = 8

# ---- Experts with latent or sparse attention

[deepseek_v2 : decoder moe latent] @shape = [32, 4096, 32, null, null, 11008, 102400, 2048, false]
@moe = [64, 6, 1407, 2]; @latent = [512, 1536, 128, 64, 128]
$active_experts = $experts && (num_experts_per_tok ?? 6)
[deepseek_v3 kimi_k2 : decoder moe latent]
@shape = [61, 7168, 128, 128, null, 18432, 129280, 4096, false]
@moe = [256, 8, 2048, 1, 3]; @latent = [512, 1536, 128, 64, 128]; num_nextn_predict_layers = 1
[deepseek_v32 : deepseek_v3 indexer] @shape = [61, 7168, 128, 128, 64, 18432, 129280, 163840, false]
index_n_heads = 64; num_nextn_predict_layers = 0
[deepseek_v4 : decoder moe] @shape = [43, 4096, 64, 1, 512, null, 129280, 1048576, false]
@moe = [256, 6, 2048, 1]; num_nextn_predict_layers = 1; sliding_window = 128; hc_mult = 4
q_lora_rank = 1024; o_lora_rank = 1024; o_groups = 8
index_topk = 512; index_head_dim = 128; index_n_heads = 64
$ffn = null; $shared_ffn = $expert_ffn; $window = sliding_window; $kv_heads = 1; $kv_matrices = 1
$query_rank = q_lora_rank; $output_rank = o_lora_rank; $output_groups = o_groups
@type = layer_types ? each(layer_types)
  : !compress_ratios ? (layer > 2 && layer % 2 ? "sparse" : "")
  : each(compress_ratios) == 4 ? "sparse" : each(compress_ratios) ? "" : "sliding"
@indexed = has(@type, "sparse")
$key_stride = has(@type, "sliding") ? null
  : @indexed ? compress_rate_csa ?? compress_rates.compressed_sparse_attention ?? 4
  : compress_rate_hca ?? compress_rates.heavily_compressed_attention ?? 128
$top_keys = @indexed ? index_topk : null
$index_size = @indexed ? index_n_heads * index_head_dim : null
@compressed = @indexed ? 2 * (@head + index_head_dim) : $key_stride ? @head : 0
@weights = $hidden * (2 * @compressed + 2 * (2 + hc_mult) * hc_mult * hc_mult)
  + (@indexed ? $query_rank * $index_size + $hidden * index_n_heads : 0)
@small = ($key_stride ?? 0) * @compressed; $outer_weights = hc_mult * hc_mult * $hidden
[axk1 : decoder moe latent] @shape = [61, 7168, 64, 64, null, 18432, 163840, 32768, false]
@moe = [192, 8, 2048, 1, 1]; @latent = [512, 1536, 128, 64, 128]
[axk2 : decoder moe latent indexer] @shape = [48, 2048, 32, 32, 64, 5120, 163840, 131072, false]
@moe = [128, 8, 512, 1, 1]; @latent = [128, 384, 64, 32, 64]; index_n_heads = 16
gated_norm_rank = 16
@weights = @indexer + $query_rank * $heads * ($head_size + $rotary_size + 2 * $value_size)
  + (@sparse ? 4 : 2) * gated_norm_rank * $hidden
[glm4_moe_lite : decoder moe latent] @shape = [47, 2048, 20, 20, null, 10240, 154880, 202752, false]
@moe = [64, 4, 1536, 1, 1]; @latent = [512, 768, 192, 64, 256]
[glm_moe_dsa : deepseek_v32] @shape = [78, 6144, 64, 64, 64, 12288, 154880, 202752, false]
@latent = [512, 2048, 192, 64, 256]; index_n_heads = 32
index_topk_freq = 1; index_skip_topk_offset = 2; indexer_types ~ index_topk_pattern
@indexed = indexer_types ? has(["full", "f"], each(indexer_types))
  : max(layer - index_skip_topk_offset + 1, 0) % max(index_topk_freq, 1) == 0
[hy_v4 : decoder moe latent indexer] @shape = [34, 2816, 32, 32, 256, 6912, 120832, 262144, false]
@moe = [256, 8, 768, 1, 1]; @latent = [512, 1536, 192, 64, 256]; index_n_heads = 16; hc_mult = 4
@indexed = indexer_types ? each(indexer_types) == "full" : layer == 0 || layer % 4 == 1
$attention_gate = true; $outer_weights = hc_mult * hc_mult * $hidden
@weights = @indexer + 4 * hc_mult * hc_mult * $hidden
# Each of its num_layers is two of ours. Some of a token's choices are experts that do nothing,
# to which transformers gives two idle matrices each.
[longcat_flash : decoder moe latent] @shape = [56, 6144, 64, null, 64, 12288, 131072, 131072, false]
@moe = [512, 12, 2048]; @latent = [512, 1536, 128, 64, 128]; num_layers = 28; zero_expert_num = 256
$layers = 2 * num_layers; @zero = zero_expert_num ?? 0; $mlp = layer % 2 ? "dense" : "both"
$active_experts = max(floor(num_experts_per_tok * $experts / ($experts + @zero) + 0.5), 1)
@weights = layer % 2 ? 0 : @zero * $hidden
$idle_parameters = layer % 2 ? null : 2 * @zero * $expert_ffn * $hidden
[minimax_m3_vl_text : decoder moe] @shape = [60, 6144, 64, 4, 128, 3072, 200064, 524288, false]
@moe = [128, 4]; shared_expert_intermediate_size = 3072; dense_intermediate_size = 12288
$ffn = dense_intermediate_size; $expert_ffn = intermediate_size
index_n_heads = sparse_attention_config.sparse_num_index_heads ?? 4
index_head_dim = sparse_attention_config.sparse_index_dim ?? 128
index_block_size = sparse_attention_config.sparse_block_size ?? 128
index_topk_blocks = sparse_attention_config.sparse_topk_blocks ?? 16
@indexed = layer_types ? has(each(layer_types), "sparse")
  : each(sparse_attention_config.sparse_attention_freq)
$top_keys = @indexed ? index_topk_blocks * index_block_size : null
$index_size = @indexed ? index_n_heads * index_head_dim : null
@weights = @indexed ? ($index_size + index_head_dim) * $hidden : 0
[mistral4 : decoder moe latent] @shape = [36, 4096, 32, 32, null, 12288, 131072, 1048576, false]
@moe = [128, 4, 2048, 1]; @latent = [256, 1024, 64, 64, 128]

# ---- State spaces and linear attention

[mamba falcon_mamba : decoder mamba_layers no_attention]
@shape = [32, 768, null, null, null, null, 50280, 2048, true]
$mlp = "none"; $ffn = null; $state_heads = intermediate_size ?? floor(mamba_expand * $hidden)
[mamba2 : decoder mamba2_layers no_attention]
@shape = [64, 4096, 128, null, 64, null, 32768, 2048, false]
mamba_n_heads ~ num_heads; mamba_d_state = 128; mamba_n_groups = 8; $mlp = "none"
[bamba : decoder mamba2_layers] @shape = [32, 4096, 32, 8, null, 14336, 128000, 262144, false]
@recurrent = !has(attn_layer_indices, layer)
[falcon_h1 : decoder mamba2_layers] @shape = [32, 4096, 32, 8, null, 14336, 128000, 8192, false]
mamba_d_ssm = 1024; @recurrent = true; $attention = true
[granitemoehybrid : granitemoe mamba2_layers]
layer_types ~ layers_block_type; shared_expert_intermediate_size = 1024
@recurrent = !layer_types || has(["linear_attention", "mamba"], each(layer_types))
$ffn = num_experts > 0 ? intermediate_size : shared_expert_intermediate_size
[jamba : decoder moe mamba_layers] @shape = [32, 4096, 32, 8, null, 14336, 65536, 262144, false]
@moe = [16, 2]; attn_layer_period = 8; attn_layer_offset = 4
expert_layer_period = 2; expert_layer_offset = 1; $experts = num_experts > 1 ? num_experts : null
@recurrent = layer % attn_layer_period != attn_layer_offset
@sparse = layer % expert_layer_period == expert_layer_offset
# Each layer is one block: M is Mamba, * attention, - an MLP and E experts.
[nemotron_h : decoder moe mamba2_layers]
@shape = [null, 4096, 32, 8, 128, 21504, 131072, 4096, false]
@moe = [8, 2, 7688]; shared_expert_intermediate_size = 7688
mamba_d_state = 128; mamba_n_groups = 8; mamba_head_dim = 64; $state_head_size = mamba_head_dim
layers_block_type ~ layer_types hybrid_override_pattern; layers_block_type = "me*-"
mtp_layers_block_type ~ mtp_hybrid_override_pattern; mtp_layers_block_type = "*e"
$layers = len(layers_block_type); @mtp_length = $mtp_layers ? len(mtp_layers_block_type) : 0
@type = layer < $layers ? each(layers_block_type) : mtp_layers_block_type[layer - $layers]
@recurrent = has(["m", "mamba", "linear_attention"], @type)
@attends = has(["*", "attention", "full_attention"], @type)
$attention = @attends || @recurrent ? null : false; $gated = false; $expert_hidden = moe_latent_size
$mlp = @attends || @recurrent ? "none" : has(["-", "mlp"], @type) ? "dense"
  : has(["e", "moe"], @type) ? null : refuse(@type, "use M, *, - or E for each layer")
@mlp_bias = false; $tied_embeddings = false
$experts = has(layers_block_type, "e") || has(layers_block_type, "moe") || $mtp_layers
  ? num_experts : null
# Hybrid layers add attention and an MLP, whose weights they share.
[zamba : decoder mamba_layers] @shape = [76, 3712, 16, 16, null, 14848, 32000, 4096, true]
layers_block_type ~ layer_types; attn_layer_period = 6; attn_layer_offset = 4
@hybrid = layers_block_type ? each(layers_block_type) == "hybrid"
  : layer == 2 || layer > 2 && (layer - 3) % attn_layer_period == attn_layer_offset
@recurrent = true; $attention = @hybrid || null; $mlp = @hybrid ? null : "none"
@repeats = layers_block_type ? count(layers_block_type, "hybrid", layer) > 0 : layer > 2
$tied_weights = @hybrid && @repeats && tie_word_embeddings != false || null
$attention_input = attention_hidden_size ?? 2 * $hidden
$head_size = attention_head_dim ?? floor(2 * $hidden / $heads); @weights = @hybrid ? @square : 0
[zamba2 : zamba mamba2_layers] @shape = [54, 2560, 32, null, null, null, 32000, 4096, true]
mamba_d_state = 64; mamba_n_heads = 8; num_mem_blocks = 1; adapter_rank = 128; $state_rank = null
@usual = [6, 12, 18, 24, 30, 36, 42, 47, 51]
@hybrid = layers_block_type ? each(layers_block_type) == "hybrid" : has(@usual, layer)
@repeats = layers_block_type ? count(layers_block_type, "hybrid", layer) >= num_mem_blocks
  : layer >= (@usual[num_mem_blocks] ?? $layers)
@adapters = adapter_rank
  * ($hidden + 2 * @ffn + (use_shared_attention_adapter ? 6 * $attention_input : 0))
@weights = @hybrid ? @square + @adapters : 0
# Untied, each block keeps the adapters of all layers that would have shared it.
$idle_parameters = @hybrid && tie_word_embeddings == false && @adapters * max(0, ceil(
  (layers_block_type ? count(layers_block_type, "hybrid", $layers) : 9) / num_mem_blocks) - 1)
  || null
[qwen3_5_text qwen3_5 : decoder delta_layers]
@shape = [32, 4096, 16, 4, 256, 12288, 248320, 32768, false]
$attention_gate = true
[qwen3_5_moe_text qwen3_5_moe : qwen3_5 moe]
@shape = [40, 2048, 16, 2, 256, null, 248320, 32768, false]
@moe = [256, 8, 512]; shared_expert_intermediate_size = 512; @vectors = 1
[qwen3_next : qwen3_5_moe] @shape = [48, 2048, 16, 2, 256, 5632, 151936, 32768, false]
@moe = [512, 10, 512]
[qwen4_exp_text qwen4_exp : qwen3_next] @shape = [40, 2048, 16, 2, 256, null, 248320, 32768, false]
hc_count = 4; hc_lowrank = 320; ngram_vocab_size_base = 20000000; $top_keys = indexer_budget
$index_size = indexer_budget && ceil(indexer_n_heads * indexer_head_dim / indexer_compress_ratio)
@ngrams = has(ple_layer_ids, layer + 1) ? ple_embed_dim ?? $hidden : 0
@small = ngram_vocab_size_base * @ngrams; $outer_weights = 2 * hc_count * hc_lowrank * $hidden
@weights = $hidden * (2 * hc_count * (2 * hc_lowrank + hc_count) + (hc_count + 1) * @ngrams
  + (indexer_budget && !@recurrent ? (indexer_n_heads + 1) * indexer_head_dim : 0))
@vectors = 2 * hc_count - 1
[olmo_hybrid : decoder delta_layers]
@shape = [32, 3840, 30, null, null, 11008, 100352, 65536, false]
linear_num_key_heads = null; linear_num_value_heads = null
linear_key_head_dim = null; linear_value_head_dim = null
$state_groups = linear_num_key_heads ?? $heads; $state_heads = linear_num_value_heads ?? $heads
$state_size = linear_key_head_dim ?? floor(0.75 * $hidden / $state_groups)
$state_head_size = linear_value_head_dim ?? 2 * $state_size
@usually_recurrent = $layers < 4 ? layer < $layers - 1 : (layer + 1) % 4
[kimi_linear : decoder moe latent delta_layers]
@shape = [27, 2304, 32, 32, null, 9216, 163840, 1048576, false]
@moe = [256, 8, 1024, 1, 1]; @latent = [512, null, 128, 64, 128]; $tied_embeddings = false
$state_heads = linear_attn_config.num_heads ?? linear_num_heads ?? 32; $state_groups = null
$state_head_size = linear_attn_config.head_dim ?? linear_head_dim ?? 128
$state_size = $state_head_size; $state_rank = $state_head_size
$convolution = linear_attn_config.short_conv_kernel_size ?? linear_conv_kernel_dim
@usually_recurrent = linear_attn_config.kda_layers ? has(linear_attn_config.kda_layers, layer + 1)
  : layer == 0 || layer % 4
[minimax : mixtral] $shared_ffn = null
@recurrent = layer_types ? each(layer_types) == "linear_attention" : layer % 2; @local = true
$recurrence = @recurrent ? "linear" : null
$state_heads = $heads; $state_head_size = @head; $state_size = @head
[xlstm : decoder no_attention] @shape = [32, 4096, 8, null, null, null, 50304, 8192, false]
num_hidden_layers ~ num_blocks; hidden_size ~ embedding_dim
qk_dim_factor = 0.5; v_dim_factor = 1; ffn_proj_factor = 2.667; ffn_round_up_to_multiple_of = 64
$layers = num_blocks ?? num_hidden_layers; $tied_embeddings = false
$recurrence = "linear"; $state_heads = num_attention_heads; @weights = 2 * $state_heads * $hidden
$state_head_size = floor($hidden * v_dim_factor / $state_heads)
$state_size = floor($hidden * qk_dim_factor / $state_heads)
$ffn = ffn_round_up_to_multiple_of
  * ceil(floor($hidden * ffn_proj_factor) / ffn_round_up_to_multiple_of)
[rwkv : decoder no_attention] @shape = [32, 4096, null, null, null, null, 50277, 1024, false]
$recurrence = "channelwise"; $state_heads = attention_hidden_size ?? $hidden; $gated = false
@weights = $hidden * $state_heads + @square; @vectors = 8
[recurrent_gemma : decoder window] @shape = [26, 2560, 10, null, null, 7680, 256000, 8192, true]
sliding_window = 2048; conv1d_width = 4; block_types = ["recurrent", "recurrent", "attention"]
@recurrent = block_types[layer % len(block_types)] == "recurrent"; @local = true
$recurrence = @recurrent ? "channelwise" : null; $state_heads = lru_width ?? $hidden
$convolution = conv1d_width; $ffn = floor(intermediate_size / 2); @mlp_bias = true
@weights = @recurrent ? 2 * $state_heads * $state_heads / $heads : 0; @vectors = @recurrent ? 6 : 1
[lfm2 : decoder] @shape = [32, 2560, 32, 8, null, 12288, 65536, 128000, true]
conv_L_cache = 3; block_auto_adjust_ff_dim = true; block_ffn_dim_multiplier = 1
block_multiple_of = 256; $tied_embeddings = tie_embedding ?? tie_word_embeddings ?? true
@recurrent = layer_types ? each(layer_types) != "full_attention"
  : full_attn_idxs != null && !has(full_attn_idxs, layer)
$recurrence = @recurrent ? "channelwise" : null; $state_heads = $hidden; $convolution = conv_L_cache
@weights = @recurrent ? @square : 0; @stated = block_ff_dim ?? intermediate_size
$ffn = !block_auto_adjust_ff_dim ? @stated
  : block_ffn_dim_multiplier == null ? floor(2 * @stated / 3) : block_multiple_of
  * ceil(floor(block_ffn_dim_multiplier * floor(2 * @stated / 3)) / block_multiple_of)
[lfm2_moe : lfm2 moe] @shape = [32, 2048, 32, 8, null, 7168, 65536, 128000, true]
@moe = [32, 4, 1792, 0, 2]; $ffn = intermediate_size

# ---- GPT and similar models

[gpt2 gpt-sw3 : classic] @shape = [12, 768, 12, null, null, null, 50257, 1024, true]
$idle_parameters = add_cross_attention ? 4 * @square + 6 * $hidden : null
[openai-gpt : classic] @shape = [12, 768, 12, null, null, null, 40478, 512, true]
[gpt_bigcode : gpt2] @shape = [12, 768, 12, null, null, null, 50257, 1024, true]
$kv_heads = multi_query == false ? null : 1
[gpt_neo : classic window] @shape = [24, 2048, 16, null, null, null, 50257, 2048, true]
sliding_window = 256; @turns = attention_types[0][0] ?? ["global", "local"]
@local = (each(attention_layers) ?? @turns[layer % len(@turns)]) == "local"
@qkv_bias = false; @out_bias = true
[gpt_neox : classic] @shape = [44, 6144, 64, null, null, 24576, 50432, 2048, false]
@positions = 0; @qkv_bias = attention_bias ?? true
[gpt_neox_japanese : classic] @shape = [32, 2560, 32, null, null, null, 32000, 2048, true]
@positions = 0; @bias = false; $ffn = (intermediate_multiple_size ?? 4) * $hidden
[gptj codegen : classic] @shape = [28, 4096, 16, null, null, null, 50400, 2048, false]
@positions = 0; @qkv_bias = false; @vectors = 0; @outer = $vocabulary
[biogpt : classic] @shape = [24, 1024, 16, null, null, 4096, 42384, 1024, true]
@positions = max_position_embeddings + 2
[bloom : classic] @shape = [2, 64, 8, null, null, null, 250880, 2048, true]
$hidden = n_embed ?? hidden_size; @positions = 2
[ctrl : classic] @shape = [48, 1280, 16, null, null, 8192, 246534, 256, true]
@positions = 0; @outer = $vocabulary
[falcon : classic] @shape = [32, 4544, 71, null, null, null, 65024, 2048, true]
$kv_heads = new_decoder_architecture ? num_key_value_heads : multi_query == false ? null : 1
@positions = 0; @bias = bias; @vectors = parallel_attn == false || new_decoder_architecture ? 2 : 0
[git : classic] @shape = [6, 768, 12, null, null, 3072, 30522, 1024, false]
@outer = $vocabulary
[mpt : classic] @shape = [24, 2048, 16, null, null, null, 50368, 2048, true]
@positions = 0; @bias = false; @vectors = 0; $ffn = (expansion_ratio ?? 4) * $hidden
[opt : classic] @shape = [12, 768, 12, null, null, 3072, 50272, 2048, true]
@bias = enable_bias ?? true; @positions = 0; @outer = (max_position_embeddings + 2) * $hidden
$embedding_size = word_embed_proj_dim == hidden_size ? null : word_embed_proj_dim
$outer_weights = $embedding_size && 2 * $embedding_size * $hidden
[persimmon fuyu : classic] @shape = [36, 4096, 64, null, null, 16384, 262144, 16384, false]
@positions = 0
[phi : classic] @shape = [24, 2048, 32, null, null, 8192, 51200, 2048, false]
@positions = 0; @vectors = 0; @outer = $vocabulary
[xglm : classic] @shape = [24, 1024, 16, null, null, 4096, 256008, 2048, true]
@positions = 0
$idle_parameters = add_cross_attention ? 4 * @square + 6 * $hidden : null
[xlm : classic] @shape = [12, 2048, 16, null, null, null, 30145, 512, true]
n_langs = 1; @outer = $vocabulary
@positions = max_position_embeddings + (n_langs > 1 && use_lang_emb != false ? n_langs : 0)
[xlnet : classic] @shape = [24, 1024, 16, null, null, 4096, 32000, 512, true]
@positions = 0; @outer = $vocabulary; @weights = $heads * @head * $hidden; @vectors = 3
[reformer : classic] @shape = [null, 256, 12, null, 64, 512, 320, 4096, false]
attn_layers = ["local", "lsh", "local", "lsh", "local", "lsh"]
axial_pos_shape = [64, 64]; axial_pos_embds_dim = [64, 192]
$layers = len(attn_layers); @hashes = each(attn_layers) == "lsh"; $kv_matrices = @hashes ? 1 : null
$window = 2 * ((@hashes ? lsh_attn_chunk_length : local_attn_chunk_length) ?? 64); @qkv_bias = false
$tied_embeddings = true; $embedding_size = 2 * $hidden
$outer_parameters = $vocabulary * ($hidden + 1) + 3 * $hidden + (axial_pos_embds == false
  ? max_position_embeddings * $hidden
  : axial_pos_shape[0] * axial_pos_embds_dim[0] + axial_pos_shape[1] * axial_pos_embds_dim[1])

# Bytes go through small models before and after the layers, which see patches of bytes.
[blt : decoder] @shape = [25, 2048, 16, null, null, 5632, 260, 4096, false]
$layers = global_config.num_hidden_layers ?? 25; $hidden = global_config.hidden_size ?? 2048
$heads = global_config.num_attention_heads ?? 16; $kv_heads = global_config.num_key_value_heads
$ffn = global_config.intermediate_size ?? 5632; cross_attn_k = 2
@in = encoder_config.hidden_size ?? 1024; @in_layers = encoder_config.num_hidden_layers ?? 1
@out = decoder_config.hidden_size ?? 1024; @out_layers = decoder_config.num_hidden_layers ?? 9
@patcher = patch_in_forward == false ? 0 : patcher_config.hidden_size ?? 768
$embedding_size = @out; $tied_embeddings = false
$outer_weights = @in * (cross_attn_k * (@in + (cross_attn_k * @in == $hidden ? 0 : $hidden))
  + @in_layers * (4 * @in + 3 * (encoder_config.intermediate_size ?? floor(8 * @in / 3)))
  + 4 * @in * (encoder_config.cross_attn_all_layers ? @in_layers : 1))
  + @out * (cross_attn_k * (decoder_config.hidden_size_global ?? 2048)
  + @out_layers * (4 * @out + 3 * (decoder_config.intermediate_size ?? 2816))
  + 4 * @out * (decoder_config.cross_attn_all_layers == false ? 1 : @out_layers))
  + @patcher * (patcher_config.num_hidden_layers ?? 14)
  * (4 * @patcher + 3 * (patcher_config.intermediate_size ?? 2048))
$outer_parameters = @in * (encoder_hash_byte_group_vocab ?? 500002)
  * (encoder_hash_byte_group_nb_functions ?? 1) * (len(encoder_hash_byte_group_size) || 6)

# ---- Encoders that transformers can run as causal models

[bert camembert data2vec-text ernie xlm-roberta : encoder]
@shape = [12, 768, 12, null, null, 3072, 30522, 512, true]
[bert-generation : encoder] @shape = [24, 1024, 16, null, null, 4096, 50358, 512, true]
$outer_weights = null; @positions = max_position_embeddings
[big_bird : encoder] @shape = [12, 768, 12, null, null, 3072, 50358, 4096, true]
@outer = @square + $vocabulary * ($tied_embeddings ? 1 : 2)
[electra : encoder] @shape = [12, 256, 4, null, null, 1024, 30522, 512, true]
embedding_size = 128; $embedding_size = embedding_size; @outer = $vocabulary
$outer_weights = ($embedding_size == $hidden ? 1 : 2) * $embedding_size * $hidden
[megatron-bert : encoder] @shape = [24, 1024, 16, null, null, 4096, 29056, 512, true]
[rembert : encoder] @shape = [32, 1152, 18, null, null, 4608, 250300, 512, false]
input_embedding_size = 256; output_embedding_size = 1664
$tied_embeddings = true; $embedding_size = output_embedding_size
$outer_weights = (input_embedding_size + $embedding_size) * $hidden
$outer_parameters = ($vocabulary + @positions) * input_embedding_size + $vocabulary
[roberta roberta-prelayernorm : encoder] @shape = [12, 768, 12, null, null, 3072, 50265, 512, true]
[roc_bert : bert]
@sounds = pronunciation_embed_dim ?? 768; @shapes = shape_embed_dim ?? 512
@outer = $vocabulary + (pronunciation_vocab_size ?? 910) * @sounds
  + (shape_vocab_size ?? 24858) * @shapes
$outer_weights = @square + (concat_input == false ? 0 : $hidden * ($hidden
  + (enable_pronunciation == false ? 0 : @sounds) + (enable_shape == false ? 0 : @shapes)))
[roformer : encoder] @shape = [12, 768, 12, null, null, 3072, 50000, 1536, true]
$embedding_size = embedding_size; @positions = type_vocab_size + 3
@outer = $vocabulary + max_position_embeddings * @head
@width = $embedding_size ?? $hidden; $outer_weights = (@width == $hidden ? 1 : 2) * @width * $hidden
[xlm-roberta-xl : encoder] @shape = [36, 2560, 32, null, null, 10240, 250880, 514, true]
[xmod : bert]
@weights = 2 * $hidden * floor($hidden / (adapter_reduction_factor ?? 2)); @vectors = 3.5
$idle_parameters = max(len(languages) - 1, 0) * @weights
  + (add_cross_attention ? 4 * @square + 6 * $hidden : 0) || null

# ---- Decoders of models that have an encoder too

[bart mbart : seq2seq] @shape = [12, 1024, 16, null, null, 4096, 50265, 1024, true]
[bigbird_pegasus : seq2seq] @shape = [16, 1024, 16, null, null, 4096, 96103, 4096, true]
$tied_embeddings = false; @qkv_bias = use_bias
[blenderbot : seq2seq] @shape = [24, 2560, 32, null, null, 10240, 8008, 128, true]
[blenderbot-small : seq2seq] @shape = [8, 512, 16, null, null, 2048, 50265, 512, true]
[marian : seq2seq] @shape = [12, 1024, 16, null, null, 4096, 58101, 1024, true]
$vocabulary = decoder_vocab_size || vocab_size
[mvp : seq2seq] @shape = [12, 1024, 16, null, null, 4096, 50267, 1024, true]
[pegasus : seq2seq] @shape = [12, 1024, 16, null, null, 4096, 50265, 1024, true]
[plbart : seq2seq] @shape = [6, 768, 12, null, null, 3072, 50005, 1024, true]
[prophetnet : seq2seq] @shape = [12, 1024, 16, null, null, 4096, 30522, 512, true]
@weights = (num_buckets ?? 32) * $heads * $hidden
@outer = $tied_embeddings ? 0 : $vocabulary * $hidden
$idle_parameters = add_cross_attention == false ? null : 4 * @square + 6 * $hidden
[trocr : seq2seq] @shape = [12, 1024, 16, null, null, 4096, 50265, 512, true]
@positions = use_learned_position_embeddings == false ? 0 : max_position_embeddings + 2
$idle_parameters = 2 * ($hidden + (cross_attention_hidden_size ?? $hidden) + 3) * $hidden
[whisper : seq2seq] @shape = [4, 384, 6, null, null, 1536, 51865, 448, true]
max_position_embeddings ~ max_target_positions
# Each step has one token from each codebook.
[musicgen_melody_decoder musicgen_melody : classic]
@shape = [24, 1024, 16, null, null, 4096, 2048, 2048, false]
num_codebooks = 4; $vocabulary = num_codebooks * vocab_size; @bias = false
@positions = num_codebooks; $tied_embeddings = false
[musicgen_decoder musicgen : musicgen_melody] $idle_parameters = 4 * @square + 2 * $hidden
)table"
