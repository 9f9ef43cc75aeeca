R"table(
# What families of models have in common. families.inc is written in the same way.
#
#   [names : parents]   begins a section. It takes the statements of its parents, from left to
#                       right, and its own replace them. A line or a semicolon ends a statement,
#                       and an indented line continues one.
#   name = formula      the default of a name in the file. A null in the file stays null.
#   name ~ others       other names that a file may use for it
#   $key = formula      a key of [workload.model], which null leaves unset. The user's value wins.
#   @name = formula     a step on the way
#
# Formulas are evaluated for each layer, whose index is `layer`. `wrapper` is the whole file if the
# model is a part of it. The operators are those of JavaScript, and the functions are:
#
#   each(x)             this layer's entry, if x is a list or text
#   has(x, part)        whether a list or text contains it
#   count(list, x, n)   how many of its first n entries are x
#   refuse(what, remedy), len(x), floor(x), ceil(x), sqrt(x), max(x, y)

[decoder]
num_hidden_layers ~ n_layer n_layers num_layers
hidden_size ~ n_embd d_model n_embed emb_dim
num_attention_heads ~ n_head n_heads num_heads attention_heads
num_key_value_heads ~ num_kv_heads multi_query_group_num
head_dim ~ kv_channels dim_head d_head attention_head_size
intermediate_size ~ n_inner ffn_dim ffn_hidden_size dff dim_ff d_inner feed_forward_size
vocab_size ~ padded_vocab_size
max_position_embeddings ~ n_positions max_seq_len seq_length model_max_length context_length
num_nextn_predict_layers ~ num_mtp_layers mtp_num_hidden_layers num_mtp_modules
num_hidden_layers = @shape[0]; hidden_size = @shape[1]; num_attention_heads = @shape[2]
num_key_value_heads = @shape[3]; head_dim = @shape[4]; intermediate_size = @shape[5]
vocab_size = @shape[6]; max_position_embeddings = @shape[7]
@check = skip ? refuse(skip, "give the model as keys, with a kind for such layers") : @has_encoder
  ? refuse("describes an encoder and a decoder", "only decoders are modelled") : @own_check
@classes = wrapper.architectures ?? architectures
@has_encoder = (is_encoder_decoder || wrapper.is_encoder_decoder) && @classes
  && !has(@classes[0], "causallm")
# A file is refused if it has a name with one of these words, and no formula reads that name.
@marker_words = ["num_experts", "routed_experts", "local_experts", "kv_lora_rank"]
$layers = num_hidden_layers; $hidden = hidden_size; $vocabulary = vocab_size
$sequence = max_position_embeddings
$tied_embeddings = wrapper.tie_word_embeddings
  || (tie_word_embeddings ?? wrapper.tie_word_embeddings ?? @shape[8])
$heads = num_attention_heads; $kv_heads = num_key_value_heads
$head_size = head_dim ?? ($hidden % $heads ? floor($hidden / $heads) : null)
$ffn = intermediate_size; $gated = true
$mtp_layers = use_mtp == false ? null : num_nextn_predict_layers || null; @mtp_length = 0
@head = $head_size ?? $hidden / $heads; @kv = $kv_heads ?? $heads; @ffn = $ffn ?? 4 * $hidden
@square = $hidden * $hidden
# A family adds to a layer's @weights and @small parameters, and to its @vectors of length hidden.
@weights = 0; @small = 0; @vectors = 0
@qkv_bias = attention_bias; @out_bias = @qkv_bias; @mlp_bias = mlp_bias
$extra_weights = max(ceil(@weights), 0) || null
$extra_parameters = ceil(@small + (@qkv_bias ? ($heads + 2 * @kv) * @head : 0)
  + (@mlp_bias ? ($gated ? 2 : 1) * @ffn + $hidden : 0)
  + (@vectors + (@out_bias ? 1 : 0)) * $hidden) || null

# An MLP of two matrices, biases everywhere, and @positions that are learned.
[classic : decoder]
$gated = false; @bias = true; @qkv_bias = @bias; @mlp_bias = @bias; @vectors = 2
@positions = max_position_embeddings; @outer = 0
$outer_parameters = (@positions + 1) * ($embedding_size ?? $hidden) + @outer

[encoder : classic]
type_vocab_size = 2; @positions = max_position_embeddings + type_vocab_size + 3
$outer_weights = @square; @outer = $vocabulary * ($tied_embeddings ? 1 : 2)
$idle_parameters = add_cross_attention ? 4 * @square + 6 * $hidden : null

# A decoder that can attend to an encoder. Alone, it leaves those weights unused.
[seq2seq : classic]
decoder_layers ~ num_decoder_layers; decoder_attention_heads ~ num_decoder_attention_heads
decoder_layers = @shape[0]; decoder_attention_heads = @shape[2]; decoder_ffn_dim = @shape[5]
$layers = decoder_layers; $heads = decoder_attention_heads; $ffn = decoder_ffn_dim
$kv_heads = null; @positions = max_position_embeddings + 2
$idle_parameters = 4 * @square + 6 * $hidden

[window]
sliding_window ~ sliding_window_size attention_window_size window_size
@local = layer_types ? has(each(layer_types), "sliding") : @usually_local; @usually_local = true
@window = sliding_window; $window = @window ? (@local ? @window : 0) : null

[last_of_n_global : window]
sliding_window_pattern ~ global_attn_every_n_layers; sliding_window_pattern = 4
sliding_window = 4096; @usually_local = (layer + 1) % sliding_window_pattern

[first_of_n_global : window]
global_attn_every_n_layers = 4; @usually_local = layer % global_attn_every_n_layers

[window_if_asked : window]
sliding_window = 4096; max_window_layers = 28
@window = use_sliding_window && sliding_window; @usually_local = layer >= max_window_layers

# @moe has the defaults: experts, active ones, their width, shared ones, and dense layers.
[moe]
num_experts ~ n_routed_experts num_local_experts moe_num_experts
num_experts_per_tok ~ num_experts_per_token experts_per_token moe_topk moe_k top_k_experts
moe_intermediate_size ~ expert_ffn_hidden_size
n_shared_experts ~ num_shared_experts moe_num_shared_experts
shared_expert_intermediate_size ~ shared_intermediate_size moe_shared_expert_intermediate_size
first_k_dense_replace ~ num_dense_layers moe_layer_start_index dense_mlp_idx
decoder_sparse_step ~ interleave_moe_layer_step moe_layer_interval
num_experts = @moe[0]; num_experts_per_tok = @moe[1]; moe_intermediate_size = @moe[2]
n_shared_experts = @moe[3]; first_k_dense_replace = @moe[4]; @marker_words = null
$experts = num_experts > 0 ? num_experts : null
$active_experts = $experts && num_experts_per_tok; $expert_ffn = $experts && moe_intermediate_size
$shared_ffn = $experts && (shared_expert_intermediate_size
  ?? (n_shared_experts ?? 0) * ($expert_ffn ?? @ffn)) || null
$mlp = $experts && !@sparse ? "dense" : null
@sparse = mlp_layer_types ? each(mlp_layer_types) != "dense" : @usually_sparse
@usually_sparse = @in_turn && layer >= (first_k_dense_replace ?? 0) && !has(mlp_only_layers, layer)
@in_turn = len(moe_layer_freq) ? each(moe_layer_freq)
  : layer % (moe_layer_freq || 1) == 0 && (layer + 1) % (decoder_sparse_step || 1) == 0

# @latent has the defaults: the ranks of keys and of queries, and the three sizes of a head.
[latent]
kv_lora_rank = @latent[0]; q_lora_rank = @latent[1]; qk_nope_head_dim = @latent[2]
qk_rope_head_dim = @latent[3]; v_head_dim = @latent[4]
$kv_rank = kv_lora_rank; $query_rank = q_lora_rank; $head_size = qk_nope_head_dim
$rotary_size = qk_rope_head_dim; $value_size = v_head_dim; $kv_heads = null; @qkv_bias = false

[indexer]
index_topk = 2048; index_head_dim = 128; @indexed = true; @weights = @indexer
$top_keys = index_topk; $index_size = @indexed ? index_n_heads * index_head_dim : 0
@indexer = @indexed ? ($query_rank ?? $hidden) * $index_size
  + $hidden * (index_head_dim + index_n_heads) : 0

[mamba_layers]
mamba_expand ~ expand; mamba_d_state ~ state_size; mamba_d_conv ~ conv_kernel
mamba_dt_rank ~ time_step_rank
mamba_expand = 2; mamba_d_state = 16; mamba_d_conv = 4
$recurrence = @recurrent ? "mamba" : null; $state_heads = floor(mamba_expand * $hidden)
$state_size = mamba_d_state; $convolution = mamba_d_conv
$state_rank = mamba_dt_rank == "auto" ? null : mamba_dt_rank

[mamba2_layers]
mamba_expand ~ expand; mamba_d_state ~ ssm_state_size state_size; mamba_d_conv ~ conv_kernel
mamba_n_heads ~ mamba_num_heads n_mamba_heads; mamba_n_groups ~ n_groups mamba_ngroups
mamba_expand = 2; mamba_d_state = 256; mamba_d_conv = 4; mamba_n_heads = 128; mamba_n_groups = 1
$recurrence = @recurrent ? "mamba2" : null; $state_heads = mamba_n_heads
$state_head_size = floor((mamba_d_ssm ?? mamba_expand * $hidden) / $state_heads)
$state_size = mamba_d_state; $state_groups = mamba_n_groups; $convolution = mamba_d_conv

[delta_layers]
linear_num_value_heads = 32; linear_value_head_dim = 128; linear_num_key_heads = 16
linear_key_head_dim = 128; linear_conv_kernel_dim = 4; full_attention_interval = 4
@recurrent = layer_types ? has(["linear_attention", "mamba"], each(layer_types))
  : @usually_recurrent
@usually_recurrent = (layer + 1) % full_attention_interval
$recurrence = @recurrent ? "delta" : null; $state_heads = linear_num_value_heads
$state_head_size = linear_value_head_dim; $state_groups = linear_num_key_heads
$state_size = linear_key_head_dim; $convolution = linear_conv_kernel_dim

# A small model that drafts tokens from the keys, values and states of a large one.
[assistant]
@own_check = wrapper || refuse("has no text_config", "add it"); @shares_kv = true
$outer_weights = $hidden * (3 * (wrapper.backbone_hidden_size ?? @backbone)
  + (wrapper.use_ordered_embeddings ? wrapper.num_centroids ?? 2048 : 0))

[no_attention]
$heads = null; $kv_heads = null; $head_size = null; @qkv_bias = false; @recurrent = true

# A file with no model_type. Its names have their usual meanings, and it may have no marker word.
[plain : decoder window moe]
@shape = [null, null, null, null, null, null, null, null, true]
@marker_words = ["num_experts", "n_experts", "routed_experts", "local_experts", "_expert_num",
  "expert_layer", "moe_layers", "mamba", "ssm_", "state_size", "linear_", "hybrid", "block_configs",
  "block_type", "kv_shared", "index_"]
@has_encoder = is_encoder_decoder
@own_check = !($layers ?? $hidden) && $layers != 0
  ? refuse("has neither num_hidden_layers nor hidden_size",
  "name the config.json of a language model")
  : layer_types && !has(["full_attention", "sliding_attention"], each(layer_types))
  ? refuse(each(layer_types), "give it the model_type of its family, or give the model as keys")
  : null
hidden_act ~ hidden_activation activation_function
@glu = has(hidden_act, "silu") || has(hidden_act, "swish") || has(hidden_act, "glu")
@known_act = @glu || !hidden_act || has(hidden_act, "elu") || refuse("has an unknown activation",
  "write silu there if the MLP is gated, and gelu if not")
$gated = @known_act && @glu
$kv_heads = multi_query && !new_decoder_architecture ? 1 : num_key_value_heads
$head_size = qk_nope_head_dim ?? head_dim; $value_size = v_head_dim; $kv_rank = kv_lora_rank
$query_rank = $kv_rank && q_lora_rank; $rotary_size = $kv_rank && qk_rope_head_dim
$experts = (num_experts ?? 0) > 1 ? num_experts : null
$ffn = intermediate_size_mlp ?? intermediate_size
$expert_ffn = $experts && (moe_intermediate_size ?? (intermediate_size_mlp && intermediate_size))
@window = use_sliding_window == false ? null : sliding_window
@usually_local = sliding_window_pattern ? (layer + 1) % sliding_window_pattern
  : layer >= (max_window_layers ?? 0)
)table"
